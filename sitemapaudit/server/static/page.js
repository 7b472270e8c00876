// The only markup that is ever inserted is the server's report, in which a site's text is escaped.
const byId = (id) => document.getElementById(id);
const say = (text) => (byId("status").textContent = text);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
let report = "";
let upload = null;

async function post(path, options) {
  const response = await fetch(path, { method: "POST", ...options });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server answered ${response.status}.`);
}

async function work(job) {
  const buttons = document.querySelectorAll(".ask button");
  const setBusy = (busy) => {
    byId("busy").hidden = !busy;
    buttons.forEach((button) => (button.disabled = busy));
  };
  byId("problem").textContent = "";
  setBusy(true);
  try {
    await job();
  } catch (error) {
    say("");
    byId("problem").textContent = error.message;
  } finally {
    setBusy(false);
  }
}

function clear() {
  byId("report").replaceChildren();
  byId("downloads").hidden = true;
}

function show(html, files) {
  [report, upload] = [html, files];
  // The report's own style and script are for the downloaded file.
  byId("report").innerHTML = html.slice(html.indexOf(">", html.indexOf("<main")) + 1, html.lastIndexOf("</main>"));
  byId("downloads").hidden = false;
  byId("tidy").hidden = byId("tidy-options").hidden = !files;
  say("");
  byId("report").focus({ preventScroll: true });
  byId("downloads").scrollIntoView();
}

function download(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let held = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (held + part.value).split("\n");
    held = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function checkSite() {
  clear();
  say("Reading robots.txt and looking for sitemaps…");
  const body = JSON.stringify({ url: byId("url").value });
  const response = await post("api/audit", { body, headers: { "Content-Type": "application/json" } });
  for await (const event of events(response)) {
    if (event.error) throw new Error(event.error);
    if (event.report) return show(event.report, null);
    say(`${counted(event.urls, "URL")} so far, in ${counted(event.files, "file")}. Reading ${event.reading}`);
  }
  throw new Error("The connection ended before the check did.");
}

function formOf(fields) {
  const form = new FormData();
  for (const [name, value] of fields) form.append(name, value);
  return form;
}

async function checkFile() {
  const text = byId("text").value;
  // Pasted text is sent as UTF-8, whatever encoding it declares; the BOM says so.
  const sitemap = byId("file").files[0] ?? (text.trim() && new File(["\ufeff", text], "pasted sitemap"));
  if (!sitemap) throw new Error("Paste a sitemap or choose a file first.");
  const fields = [["sitemap", sitemap], ["address", byId("address").value]];
  if (byId("robots").value.trim()) fields.push(["robots", new File([byId("robots").value], "robots.txt")]);
  clear();
  say(`Checking ${sitemap.name}…`);
  const response = await post("api/validate", { body: formOf(fields) });
  show((await response.json()).report, fields);
}

async function tidy() {
  const choices = [...byId("tidy-options").querySelectorAll(":checked")].map((box) => [box.name, box.value]);
  const response = await post("api/tidy", { body: formOf([...upload, ...choices]) });
  download(await response.blob(), response.headers.get("Content-Disposition").split('"')[1]);
  say(`Tidy copy: ${decodeURIComponent(response.headers.get("X-Tidy"))}.`);
}

for (const [id, job] of [["site-form", checkSite], ["file-form", checkFile]]) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    work(job);
  };
}
byId("tidy").onclick = () => work(tidy);
byId("save").onclick = () => download(new Blob([report], { type: "text/html" }), "sitemap-audit.html");
byId("text").oninput = () => (byId("file").value = "");
byId("file").onchange = () => (byId("text").value = "");

const zone = byId("file-form");
zone.ondragover = (event) => {
  event.preventDefault();
  zone.classList.add("over");
};
zone.ondragleave = () => zone.classList.remove("over");
zone.ondrop = (event) => {
  zone.classList.remove("over");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  byId("file").files = event.dataTransfer.files;
  byId("text").value = "";
  work(checkFile);
};
