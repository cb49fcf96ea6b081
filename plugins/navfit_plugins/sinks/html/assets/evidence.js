"use strict";
// An opened row. A user's text reaches the document only as text nodes.

const USEFUL_STEP = "(first useful step)";

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const whole = (number) => number.toLocaleString("en");
const badge = (kind, text = kind) => make("span", `badge is-${kind}`, text.replace("_", " "));
const tone = (gain) => (gain > 0 ? "rose" : gain < 0 ? "fell" : "level");

function pairs(lines) {
  const marked = (text) =>
    text.split(/(?<=\n)/).map((line) => (line.trimEnd().endsWith(USEFUL_STEP) ? make("mark", "", line) : line));
  const items = lines.map(([name, text]) => [make("dt", "", name), make("dd", "", ...marked(text))]);
  return lines.length > 0 && make("dl", "lines", ...items.flat());
}

function findingList(findings, ...more) {
  const items = findings.map(([status, kind, message]) =>
    make("li", "", make("span", `badge is-${status}`, kind), make("span", "", message)));
  items.push(...more.filter(Boolean));
  return items.length > 0 && make("ul", "findings", ...items);
}

function idList(className, title, items, total) {
  const rest = total > items.length && make("p", "caption", `and ${whole(total - items.length)} more`);
  const list = make("ol", className, ...items);
  return make("div", "", make("h4", "", title), total ? list : make("p", "muted", "nothing"), rest);
}

function expectedList({ ids, count, found }) {
  const items = ids.map(([id, place, was]) =>
    make("li", place === "missing" ? "miss" : "hit", make("code", "", id), make("small", "", was ? `${was} → ${place}` : place)));
  return idList("expected", `Expected: ${whole(found)} of ${whole(count)} found`, items, count);
}

function selectedList(className, title, { ids, deeper, hits, grades, count }) {
  const gradeAt = new Map(grades ?? []);
  const items = [...ids.map((id, index) => [index + 1, id]), ...deeper].map(([rank, id]) => {
    const hit = hits.includes(rank);
    const judged = gradeAt.has(rank);
    const note = judged ? `grade ${gradeAt.get(rank)}` : hit ? "expected" : grades && "unjudged";
    const item = make("li", hit ? "hit" : judged ? "judged" : grades && "unjudged", make("code", "", id), note && make("small", "", note));
    item.dataset.rank = rank;
    return item;
  });
  return idList(`ranking ${className}`, `${title}: ${whole(count)}`, items, count);
}

function beforeOf({ status, findings, lines }) {
  const alone = status && findings.length === 0 && make("li", "", badge(status));
  const parts = [findingList(findings, alone), pairs(lines)].filter(Boolean);
  return parts.length > 0 && make("div", "earlier", make("h4", "", "In the baseline"), ...parts);
}

function measureOf([name, value, before, gain]) {
  return make("span", "", `${name} `, before && `${before} → `, make("b", before && tone(gain), value));
}

function evidenceOf({ findings, hint, lines, expected, selected, before, measures }, template) {
  return [
    findingList(findings, hint && make("li", "", badge("hint"), make("span", "", hint))),
    template && make("div", "drawing", template.content.cloneNode(true)),
    pairs(lines),
    before && beforeOf(before),
    expected && make("div", "against",
      expectedList(expected),
      before?.selected && selectedList("selected-before", "Selected before", before.selected),
      selectedList("selected", before?.selected ? "Selected now" : "Selected", selected)),
    make("p", "extras", ...measures.map(measureOf)),
  ];
}

/** The task's own words: headings are left out, since every row has them. */
function wordsOf({ findings, hint, lines, expected, selected, before }) {
  return [
    hint,
    ...findings.map(([, kind, message]) => `${kind} ${message}`),
    ...lines.map(([, text]) => text),
    ...(expected?.ids.map(([id]) => id) ?? []),
    ...(selected ? [...selected.ids, ...selected.deeper.map(([, id]) => id)] : []),
    before && wordsOf(before),
  ].join("\n");
}
