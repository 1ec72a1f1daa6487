"use strict";

const NO_LABEL = "⊥";
const SKIPPED = "";
const element = (id) => document.getElementById(id);
const sheet = JSON.parse(element("sheet").textContent);
const storageKey = `labelparse-review-${sheet.id}`;
const blankRows = [...sheet.rows.keys()].filter((row) => sheet.rows[row].reading === "");

let answers = []; // [row, reading], in the order given, so that the last can be undone
let ticked = new Set();
let shown = []; // the labels on screen, each with its key
let isSaved = true;

function load() {
  try {
    answers = JSON.parse(localStorage.getItem(storageKey)) ?? [];
  } catch {
    element("warning").hidden = false;
  }
  render();
}

function update(changed) {
  answers = changed;
  isSaved = false;
  try {
    localStorage.setItem(storageKey, JSON.stringify(answers));
  } catch {
    element("warning").hidden = false;
  }
  render();
}

function currentRow() {
  const answered = new Map(answers);
  return blankRows.find((row) => !answered.has(row));
}

function answer(reading) {
  const row = currentRow();
  if (row !== undefined) update([...answers, [row, reading]]);
}

function pick(label) {
  if (!sheet.questions[currentRow()].multiple) return answer(label);
  if (!ticked.delete(label)) ticked.add(label);
  element("search").value = "";
  renderLabels();
}

function confirmTicked() {
  const question = sheet.questions[currentRow()];
  if (question?.multiple) answer(question.labels.filter((label) => ticked.has(label)));
}

function describe(reading) {
  if (Array.isArray(reading)) return reading.join(", ") || "none applies";
  return reading === SKIPPED ? "skipped" : reading === NO_LABEL ? "no label" : reading;
}

function render() {
  const row = currentRow();
  const skipped = answers.filter(([, reading]) => reading === SKIPPED).length;
  Object.assign(element("progress"), { max: blankRows.length || 1, value: answers.length });
  element("status").textContent =
    `${answers.length - skipped} of ${blankRows.length} annotated` + (skipped ? `, ${skipped} skipped` : "");
  element("last").textContent = answers.length ? `Last: ${describe(answers.at(-1)[1])}` : "";
  element("undo").disabled = element("restart").disabled = !answers.length;
  element("question").hidden = row === undefined;
  element("finished").hidden = row !== undefined;
  element("skipped").hidden = !skipped;
  shown = [];
  if (row === undefined) return;

  const { labels, multiple } = sheet.questions[row];
  const reply = element("reply");
  reply.textContent = sheet.rows[row].reply;
  reply.classList.toggle("empty", !reply.textContent.trim());
  reply.scrollTop = 0;
  reply.focus({ preventScroll: true });
  element("prompt").textContent = `Which ${multiple ? "labels" : "label"} does this reply give?`;
  element("confirm").hidden = !multiple;
  Object.assign(element("search"), { value: "", hidden: labels.length <= 10 });
  ticked = new Set();
  renderLabels();
}

function renderLabels() {
  const { labels, texts, multiple } = sheet.questions[currentRow()];
  const plain = (text) => text.toLowerCase().replace(/[\s_-]+/g, " ").trim();
  const query = plain(element("search").value);
  // On a scale such as 0 to 4, the key 1 must not mean the label 0.
  const areNumbers = labels.every((label) => /^\d+$/.test(label));
  const keyFor = (label, place) => (areNumbers ? (label.length === 1 ? label : "") : ("1234567890"[place] ?? ""));
  shown = labels
    .map((label, place) => ({ label, text: texts ? `${label}: ${texts[place]}` : label }))
    .filter(({ text }) => query.split(" ").every((word) => plain(text).includes(word)))
    .sort((a, b) => (plain(b.label) === query) - (plain(a.label) === query))
    .map((each, place) => ({ ...each, key: keyFor(each.label, place) }));

  const buttons = document.createDocumentFragment();
  for (const { label, text, key } of shown) {
    const button = buttons.appendChild(document.createElement("button"));
    if (key) button.append(Object.assign(document.createElement("kbd"), { textContent: key }), " ");
    button.append(Object.assign(document.createElement("bdi"), { textContent: text }));
    if (multiple) button.setAttribute("aria-pressed", ticked.has(label));
    button.addEventListener("click", () => pick(label));
  }
  element("labels").replaceChildren(buttons);
  element("confirm-text").textContent = ticked.size ? `Confirm ${ticked.size}` : "None applies";
}

function save() {
  const answered = new Map(answers);
  const lines = sheet.rows.map((row, at) => `${JSON.stringify({ ...row, reading: answered.get(at) ?? row.reading })}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" }));
  Object.assign(document.createElement("a"), { href, download: sheet.name }).click();
  isSaved = true;
}

function onSearchKey(event) {
  const numbered = !shown.some(({ text }) => /\d/.test(text)) && shown.find(({ key }) => key === event.key);
  if (numbered) pick(numbered.label);
  else if (event.key === "Enter" && shown.length && element("search").value) pick(shown[0].label);
  else if (event.key === "Escape") element("search").value = "";
  else return;
  event.preventDefault();
  if (currentRow() !== undefined) renderLabels();
  element("reply").focus({ preventScroll: true });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.target === element("search")) return onSearchKey(event);
  if (event.key === "Enter" && event.target.matches("button")) return;
  const key = event.key.toLowerCase();
  const label = shown.find((each) => each.key === key);
  const action = label ? () => pick(label.label) : KEYS[key];
  if (!action) return;
  event.preventDefault();
  action();
}

const KEYS = {
  n: () => answer(NO_LABEL),
  s: () => answer(SKIPPED),
  u: () => update(answers.slice(0, -1)),
  enter: confirmTicked,
  "/": () => element("search").focus(),
};
const BUTTONS = {
  none: KEYS.n,
  skip: KEYS.s,
  undo: KEYS.u,
  confirm: confirmTicked,
  save,
  revisit: () => update(answers.filter(([, reading]) => reading !== SKIPPED)),
  restart: () => confirm("Delete all your answers on this page?") && update([]),
};

for (const [id, action] of Object.entries(BUTTONS)) element(id).addEventListener("click", action);
element("search").addEventListener("input", renderLabels);
addEventListener("keydown", onKey);
addEventListener("storage", load); // The same page is open in another tab.
addEventListener("beforeunload", (event) => {
  if (!isSaved && !element("warning").hidden) event.preventDefault();
});
load();
