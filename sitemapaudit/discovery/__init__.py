"""What to fetch next for a site, and what each answer means.

A site's plan is a generator: it yields a `Fetch` and is sent the `Answer`, and it yields records.
It opens no socket and reads no clock, so it reads from top to bottom and tests need no network.
"""
