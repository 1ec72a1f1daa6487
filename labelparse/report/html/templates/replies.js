// From a number to the replies behind it: the confusion tables, and the panel that lists replies.
// page_data.py describes the data. An answer is a label's number, a negative number for each reason that there
// is no label, or null where the parser did not read the reply. The first answer is the reference's. Gold is a list of
// the labels that are right, which is empty where there is none.

const PAGE_LENGTH = 40;
const MATRIX_LABELS = 12;
const LISTED_ROWS = 300;
const NO_LABEL = -1;

const whole = (number) => number.toLocaleString("en");
const label = (answer) => Math.max(answer, NO_LABEL);
const labelName = (task, answer) => (answer < 0 ? "⊥" : task.labels[answer]);
/** Where several labels are right, an answer that is one of them counts as its own gold. */
const goldFor = (row, said) => (row.gold.includes(said) ? said : row.gold[0]);
const total = (rows) => rows.reduce((sum, row) => sum + row.count, 0);
const tasks = data.tasks.map((task) => ({
  ...task,
  counts: task.counts?.map(([group, gold, answers, count]) => ({ group, gold, answers, count })),
  replies: task.replies.map(([group, gold, answers, file, row, item, text, spans, note]) => (
    { group, gold, answers, file, row, item, text, spans, note }
  )),
}));

function fill(select, options, any) {
  const rows = [...(any ? [["", any]] : []), ...options];
  select.replaceChildren(...rows.map(([value, text]) => element("option", { value }, text)));
}

function fillChoices(fields, task) {
  fill(fields.group, task.groups.entries(), "All");
  fill(fields.parser, [...task.parsers.entries()].slice(task.annotated ? 0 : 1));
  fields.parser.value = task.firstParser;
}

// The panel of replies

const panel = document.querySelector("dialog");
const filters = panel.querySelector("form").elements;
let openTask, matching, listed;

const SHOW = {
  all: () => true,
  none: (row, said) => said < 0,
  differs: (row, said) => label(said) !== label(row.answers[0]),
  misread: (row, said) => said >= 0 && said !== row.answers[0],
  wrong: (row, said) => row.gold.length > 0 && !row.gold.includes(said),
  right: (row, said) => row.gold.includes(said),
  disputed: (row) => new Set(row.answers.filter((each) => each !== null).map(label)).size > 1,
};

function passes() {
  const [group, parser, gold, answer] = ["group", "parser", "gold", "answer"].map((name) => filters[name].value);
  const show = SHOW[filters.show.value];
  const is = (wanted, value) => wanted === "" || Number(wanted) === value;
  return (row) => {
    const said = row.answers[parser];
    return said !== null && is(group, row.group) && is(gold, goldFor(row, said)) && is(answer, label(said)) && show(row, said);
  };
}

function markedText(reply) {
  const characters = [...reply.text]; // Spans count code points, as Python does.
  const cuts = [...new Set([0, characters.length, ...reply.spans.flatMap(([start, end]) => [start, end])])];
  cuts.sort((a, b) => a - b);
  return cuts.slice(1).map((end, place) => {
    const text = characters.slice(cuts[place], end).join("");
    const covering = reply.spans.filter((span) => span[0] < end && end <= span[1]);
    if (!covering.length) return text;
    const ending = covering.filter((span) => span[1] === end).flatMap((span) => span[2]);
    const chosen = covering.some((span) => span[2].includes(Number(filters.parser.value)));
    const everyParser = ending.length === openTask.parsers.length - 1;
    const by = everyParser ? "every parser" : ending.map((parser) => openTask.parsers[parser]).join(", ");
    return element("mark", { "data-by": by, class: chosen ? "chosen" : "" }, text);
  });
}

function answerList(reply) {
  const parsersBy = new Map();
  reply.answers.forEach((answer, parser) => {
    if (answer === null || (!parser && !reply.note.annotated)) return;
    const reason = reply.note.rules?.[parser];
    const name = (parser ? openTask.parsers[parser] : openTask.reference) + (reason ? ` (${reason})` : "");
    parsersBy.set(answer, [...(parsersBy.get(answer) ?? []), name]);
  });
  const lines = [...parsersBy].map(([answer, parsers]) => {
    const kind = answer < 0 || !reply.gold.length ? "none" : reply.gold.includes(answer) ? "right" : "wrong";
    const sign = { none: "", right: "✓ ", wrong: "✗ " }[kind];
    const said = answer < 0 ? `No label: ${data.reasons[-1 - answer]}` : sign + openTask.labels[answer];
    return element("li", {}, element("span", { class: `tag ${kind}` }, said), ` by ${parsers.join(", ")}`);
  });
  return element("ul", { class: "answers" }, ...lines);
}

function replyCard(reply) {
  const golds = reply.gold.map((each) => openTask.labels[each]).join(" or ");
  const gold = golds ? ["Gold: ", element("b", {}, golds)] : [];
  const source = [`${openTask.files[reply.file]}, row ${reply.row}`];
  if (reply.item !== null) source.push(`item ${reply.item}`);
  if (reply.note.finish) source.push(`finish reason: ${reply.note.finish}`);
  return element(
    "article",
    { class: "card" },
    element("div", { class: "heading" }, element("b", {}, openTask.groups[reply.group]), element("span", {}, ...gold)),
    element("div", { class: "reply", dir: "auto" }, ...markedText(reply)),
    answerList(reply),
    element("small", {}, source.join(" · ")),
  );
}

function listMore() {
  const next = matching.slice(listed, (listed += PAGE_LENGTH));
  document.getElementById("found").append(...next.map(replyCard));
  document.getElementById("more").hidden = listed >= matching.length;
}

function listReplies() {
  const filter = passes();
  const words = filters.search.value.trim().toLowerCase();
  const sampled = openTask.replies.filter(filter);
  const hasWords = (reply) => reply.text.toLowerCase().includes(words) || reply.item?.toLowerCase() === words;
  matching = sampled.filter(hasWords);
  const exist = openTask.counts ? total(openTask.counts.filter(filter)) : null;
  let status = `This page holds ${whole(sampled.length)} such replies, from a sample.`;
  if (exist !== null) {
    status = exist === 1 ? "1 reply matches." : `${whole(exist)} replies match.`;
    if (sampled.length < exist) status += ` This page holds ${whole(sampled.length)} of them.`;
  }
  if (words) status += ` The search finds ${whole(matching.length)}.`;
  document.getElementById("status").textContent = status;
  document.getElementById("found").replaceChildren();
  listed = 0;
  listMore();
}

function openReplies(section, wanted) {
  openTask = tasks[section.dataset.task];
  fillChoices(filters, openTask);
  fill(filters.gold, openTask.labels.entries(), "Any");
  fill(filters.answer, [[NO_LABEL, "No label"], ...openTask.labels.entries()], "Any");
  filters.show.value = "all";
  filters.search.value = "";
  for (const [name, value] of Object.entries(wanted)) filters[name].value = value;
  if (!filters.parser.value) filters.parser.value = openTask.parsers.indexOf("default");
  document.getElementById("panel-title").textContent = `Replies${openTask.name && ": "}${openTask.name}`;
  document.getElementById("share").textContent = openTask.share;
  listReplies();
  panel.showModal();
  panel.scrollTop = 0;
}

// Confusion

function scriptedTable(title, header, rows, texts = 1) {
  const cell = (tag, place, content) => {
    if (place >= texts) return element(tag, {}, content);
    return element(tag, { class: "text" }, tag === "td" ? element("span", { class: "long" }, content) : content);
  };
  const line = ([name, ...others]) => element(
    "tr",
    {},
    element("th", { scope: "row" }, element("span", {}, name)),
    ...others.map((each, place) => (each.tagName === "TD" ? each : cell("td", place + 1, each))),
  );
  const head = element("thead", {}, element("tr", {}, ...header.map((each, place) => cell("th", place, each))));
  const table = element("table", {}, head, element("tbody", {}, ...rows.slice(0, LISTED_ROWS).map(line)));
  const cut = rows.length > LISTED_ROWS ? ` (the first ${LISTED_ROWS} of ${whole(rows.length)})` : "";
  const box = element("div", { class: "scroll heat", tabindex: 0 }, table);
  const block = element("div", {}, element("h4", {}, title + cut), box);
  addTableTools(box);
  return block;
}

/** For each gold label, how often the parser gave each answer. */
function confusionCounts(task, group, parser) {
  const byGold = new Map();
  for (const row of task.counts) {
    if (!row.gold.length || row.answers[parser] === null || (group !== "" && row.group !== Number(group))) continue;
    const said = label(row.answers[parser]);
    const gold = goldFor(row, said);
    if (!byGold.has(gold)) byGold.set(gold, new Map());
    const answers = byGold.get(gold);
    answers.set(said, (answers.get(said) ?? 0) + row.count);
  }
  return new Map([...byGold].sort((a, b) => a[0] - b[0]));
}

function drawConfusion(form) {
  const task = tasks[form.closest(".task").dataset.task];
  const [group, parser] = [form.elements.group.value, form.elements.parser.value];
  const byGold = confusionCounts(task, group, parser);
  const [support, predicted] = [new Map(), new Map()];
  const entries = [...byGold].flatMap(([gold, answers]) => [...answers].map(([said, count]) => ({ gold, said, count })));
  for (const { gold, said, count } of entries) {
    support.set(gold, (support.get(gold) ?? 0) + count);
    predicted.set(said, (predicted.get(said) ?? 0) + count);
  }
  const link = (text, gold, answer = "") => {
    const attributes = { "data-group": group, "data-parser": parser, "data-gold": gold, "data-answer": answer };
    return task.replies.length ? element("button", attributes, text) : text;
  };
  const countCell = (gold, said) => {
    const count = byGold.get(gold).get(said);
    if (!count) return "0";
    const style = `--depth:${(0.55 * Math.sqrt(count / support.get(gold))).toFixed(2)}`;
    return element("td", { class: gold === said ? "above" : "below", style }, link(whole(count), gold, said));
  };
  const tables = [];
  if (task.labels.length <= MATRIX_LABELS) {
    const answers = [...task.labels.keys(), NO_LABEL];
    const rows = [...byGold.keys()].map((gold) => [task.labels[gold], ...answers.map((said) => countCell(gold, said))]);
    tables.push(scriptedTable("Gold by answer", ["Gold", ...answers.map((said) => labelName(task, said))], rows));
  } else {
    const errors = entries.filter((each) => each.gold !== each.said).sort((a, b) => b.count - a.count);
    const rows = errors.map(({ gold, said }) => [task.labels[gold], labelName(task, said), countCell(gold, said)]);
    tables.push(scriptedTable("Commonest errors", ["Gold", "Answer", "Replies"], rows, 2));
  }
  if (task.classes) {
    const share = (part, of) => (of ? (part / of).toFixed(3) : "–");
    const rows = [...support].map(([gold, n]) => {
      const [hits, given] = [byGold.get(gold).get(gold) ?? 0, predicted.get(gold) ?? 0];
      return [task.labels[gold], whole(n), share(hits, given), share(hits, n), link(share(2 * hits, n + given), gold)];
    });
    tables.push(scriptedTable("By class", ["Label", "Replies", "Precision", "Recall", "F1"], rows));
  }
  form.nextElementSibling.replaceChildren(...tables);
}

for (const form of all("form.confusion")) {
  fillChoices(form.elements, tasks[form.closest(".task").dataset.task]);
  form.addEventListener("input", () => drawConfusion(form));
  drawConfusion(form);
}
panel.addEventListener("input", listReplies);
panel.addEventListener("submit", (event) => event.preventDefault());
panel.addEventListener("click", (event) => event.target === panel && event.offsetX < 0 && panel.close());
document.getElementById("close").addEventListener("click", () => panel.close());
document.getElementById("more").addEventListener("click", listMore);
document.addEventListener("click", (event) => {
  const link = event.target.closest("button[data-group]");
  if (link) openReplies(link.closest(".task"), link.dataset);
});
