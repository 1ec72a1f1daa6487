// The page's frame: one task and one condition at a time, tables that sort and copy, and charts that save.
// Text from the data enters the page only as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function button(text, action) {
  const made = element("button", { type: "button", class: "button" }, text);
  made.addEventListener("click", () => action(made));
  return made;
}

// Navigation

function showTask(task) {
  for (const each of all(".task")) each.hidden = each !== task;
  for (const link of all("nav > a")) link.ariaCurrent = link.hash === `#${task.id}` ? "page" : null;
}

function goTo(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest(".task")) showTask(target.closest(".task"));
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

function addConditionSwitch(group) {
  const panels = all("[data-condition]", group);
  if (panels.length < 2) return;
  const choose = (chosen) => {
    panels.forEach((panel, place) => {
      panel.hidden = panel !== chosen;
      buttons[place].ariaPressed = panel === chosen;
    });
  };
  const buttons = panels.map((panel) => button(panel.dataset.condition, () => choose(panel)));
  group.prepend(element("div", { class: "switch", role: "group", "aria-label": "Condition" }, ...buttons));
  choose(panels.find((panel) => "first" in panel.dataset));
}

// Tables

const cellText = (cell) => cell.textContent.trim().replace(/\s+/g, " ");
const isShownData = (cell) => !cell.classList.contains("plot");
const tableText = (table) => [...table.rows].map((row) => [...row.cells].filter(isShownData).map(cellText));
const names = new Intl.Collator("en", { numeric: true });

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const isText = header.classList.contains("text");
  const ascending = header.ariaSort ? header.ariaSort === "descending" : isText;
  const keyed = [...body.rows].map((row) => {
    const text = cellText(row.cells[header.cellIndex]);
    return { row, text, number: parseFloat(text.replace(/[<>≤,$]/g, "")) };
  });
  keyed.sort((a, b) => {
    const order = isText ? names.compare(a.text, b.text) : a.number - b.number;
    // A blank goes last, whichever way the numbers run.
    return Number.isNaN(order) ? Number.isNaN(a.number) - Number.isNaN(b.number) : ascending ? order : -order;
  });
  body.append(...keyed.map((each) => each.row));
  for (const each of header.parentElement.cells) each.ariaSort = null;
  header.ariaSort = ascending ? "ascending" : "descending";
}

function asTsv(table) {
  // A spreadsheet would run a name that begins like a formula, and would take a leading quote for quoting.
  const isFormula = (text) => /^[=+\-@]/.test(text) && !/^[+-][\d.,%[\]() +-]*$/.test(text);
  const quoted = (text) => (text.startsWith('"') ? `"${text.replaceAll('"', '""')}"` : text);
  const field = (text) => (isFormula(text) ? `'${text}` : quoted(text));
  return tableText(table).map((row) => row.map(field).join("\t") + "\n").join("");
}

function asLatex(table) {
  const escaped = (text) => [...text].map((sign) => data.latex[sign] ?? sign).join("");
  const [header, ...rows] = tableText(table).map((row) => `${row.map(escaped).join(" & ")} \\\\`);
  const sides = [...table.rows[0].cells].filter(isShownData).map((cell) => (cell.matches(".text") ? "l" : "r"));
  const body = ["\\toprule", header, "\\midrule", ...rows, "\\bottomrule"];
  return [`\\begin{tabular}{${sides.join("")}}`, ...body, "\\end{tabular}", ""].join("\n");
}

function copyButton(title, text) {
  return button(title, async (pressed) => {
    try {
      await navigator.clipboard.writeText(text());
      pressed.textContent = "Copied";
    } catch {
      pressed.textContent = "The browser refused";
    }
    setTimeout(() => (pressed.textContent = title), 1500);
  });
}

function addTableTools(box) {
  const table = box.querySelector("table");
  for (const header of [...table.rows[0].cells].filter(isShownData)) {
    header.append(element("button", { type: "button" }, ...header.childNodes));
    header.addEventListener("click", () => sortBy(header));
  }
  const copies = [copyButton("Copy TSV", () => asTsv(table)), copyButton("Copy LaTeX", () => asLatex(table))];
  box.after(element("div", { class: "tools" }, ...copies));
}

// Charts

function asPng(image) {
  const canvas = element("canvas", { width: 2 * image.naturalWidth, height: 2 * image.naturalHeight });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

function addChartTools(chart) {
  const image = chart.querySelector("img");
  const save = (href, suffix) => element("a", { href, download: `${chart.dataset.name}.${suffix}` }).click();
  const saves = [button("Save SVG", () => save(image.src, "svg")), button("Save PNG", () => save(asPng(image), "png"))];
  chart.after(element("div", { class: "tools" }, ...saves));
}

document.documentElement.classList.add("scripted");
all(".conditions").forEach(addConditionSwitch);
all(".scroll").forEach(addTableTools);
all(".chart").forEach(addChartTools);
for (const matrix of all(".pairs")) {
  const detail = matrix.parentElement.querySelector(".detail");
  matrix.addEventListener("click", ({ target }) => target.matches("td[title]") && (detail.textContent = target.title));
}
for (const text of all("[data-copy]")) {
  text.after(element("div", { class: "tools" }, copyButton("Copy", () => text.textContent)));
}
for (const link of all("a[href^='#']")) {
  link.addEventListener("click", (event) => {
    // In a notebook's frame the link itself would load the notebook.
    if (window !== window.top) event.preventDefault();
    goTo(link.getAttribute("href"));
  });
}
addEventListener("hashchange", () => goTo(location.hash));
showTask(document.querySelector(".task"));
goTo(location.hash);
