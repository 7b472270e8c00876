import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitemapaudit.model.search import consists_of, contains, count_of

_bytes = st.sampled_from([b"a", b"/", b"\n", b"\0", b"\xff", b"b" * 31])


@given(st.lists(_bytes, max_size=60).map(b"".join), st.lists(_bytes, max_size=4).map(b"".join))
def test_a_search_gives_what_bytes_would(data, part):
    assert contains(data, part) == (part in data)
    assert count_of(data, part) == data.count(part)
    assert consists_of(data, part + b"b") == (set(data) <= set(part + b"b"))


@pytest.mark.parametrize("search", [contains, count_of, consists_of])
def test_a_str_is_refused_before_it_can_crash_the_process(search):
    with pytest.raises(TypeError):
        search("\udc80", b"a")
    with pytest.raises(TypeError):
        search(b"a", "\udc80")
