"use strict";
// Text from the site is only ever set as text, never as markup.
//
// In the data, a word is an index into `words`, and a place is one into `places`:
//   place    [label, URL | true for origin + label | null for no link, file]
//   finding  [code word, severity word, place, message word, in the baseline, sources, orphan?]
//   sources  place, line, type word, text word, place, line, ...
//   orphan   [reason word, confirmed, visits, places to link from, title word]
//   island   [places, places to link to]

const byId = (id) => document.getElementById(id);
const { origin: site, titles, words, places, islands, findings: rows } = JSON.parse(byId("data").textContent);
const findings = rows.map(([code, severity, place, message, isOld, sources, orphan]) => (
  { code: words[code], severity: words[severity], place, message, isOld, sources, orphan }
));

const REASONS = {
  "unlinked": "No page links to it",
  "island": "Only unreached pages link to it",
  "nofollow-only": "Only nofollow links lead to it",
  "annotation-only": "Only a canonical or alternate names it",
};
const KINDS = {
  File: "the file itself", Imported: "known page", XmlSitemapUrl: "sitemap entry", TextSitemapUrl: "sitemap entry",
  HtmlAnchor: "", HtmlImage: "image", HtmlCanonical: "canonical", HttpRedirect: "redirect",
};
// How many rows a list starts with, and the fewest that "Show more" adds.
const SCREEN = { findings: 50, orphans: 20, inside: 10 };
const PAPER = { findings: 500, orphans: 500, inside: 5 };
const STEP = 200;

const number = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function address(place) {
  const [label, target] = places[place];
  const url = target === true ? site + label : target;
  const name = label === "/" ? "/ (home page)" : label;
  if (!/^https?:\/\//.test(url)) return element("span", "address", name);
  return Object.assign(element("a", "address", name), { href: url, rel: "noreferrer" });
}

/** Fill a list with its first items, and put a button for more after `anchor`. */
function fill(list, items, render, first, anchor = list) {
  let shown = 0;
  const button = element("button", "", "Show more");
  const progress = element("span");
  const footer = element("div", "more", button, progress);
  function add(count) {
    const added = items.slice(shown, shown + count).map(render);
    for (const row of added) list.append(row);
    shown += added.length;
    progress.textContent = `Showing ${number(shown)} of ${number(items.length)}`;
    footer.hidden = shown === items.length;
    return added[0];
  }
  button.addEventListener("click", () => {
    // The keyboard carries on from the first new row.
    const row = add(Math.max(STEP, Math.min(shown, 10 * STEP)));
    (row.querySelector("summary") || Object.assign(row, { tabIndex: -1 })).focus({ preventScroll: true });
  });
  list.replaceChildren();
  if (anchor.nextElementSibling?.className === "more") anchor.nextElementSibling.remove();
  anchor.after(footer);
  add(first);
}

/** A row that opens. What is inside is made only then. */
function expandable(tag, heading, aside, makeInside, open) {
  const summary = element("summary", "", element("span", "", tag), element("div", "", ...heading), element("small", "", aside));
  const item = element("details", "item", summary);
  function complete() {
    if (item.open && !summary.nextSibling) makeInside(item.appendChild(element("div", "inside")));
  }
  item.addEventListener("toggle", complete);
  item.open = open;
  complete();
  return item;
}

function sourceRow(sources, at) {
  const [place, line, type, text] = sources.slice(at, at + 4);
  const file = places[place][2];
  const where = file ? [element("code", "", line ? `${file}:${line}` : file)] : [address(place), line && element("small", "", `line ${line}`)];
  const kind = KINDS[words[type]] ?? words[type];
  return element("li", "", ...where, text && element("q", "", words[text]), kind && element("small", "", kind));
}

/** Return tests of whether a finding itself, or one of its sources, holds the text. Each string is read once. */
function searchFor(text) {
  const has = (value) => typeof value === "string" && value.toLowerCase().includes(text);
  const inWord = words.map(has);
  const inPlace = places.map(([label, url, file]) => has(url === true ? site + label : label) || has(url) || has(file));
  const inCode = new Set(Object.keys(titles).filter((code) => has(code) || has(titles[code])));
  return {
    itself: ({ code, place, message, orphan }) => inCode.has(code) || inPlace[place] || inWord[message] || (orphan && (inWord[orphan[0]] || inWord[orphan[4]])),
    source: (sources, at) => inPlace[sources[at]] || inWord[sources[at + 3]],
  };
}

/** Return where each source starts; if only its sources match a search, just those that do. */
function sourcesOf(finding, search) {
  const { sources } = finding;
  const isNarrowed = search && !search.itself(finding);
  const starts = [];
  for (let at = 0; at < sources.length; at += 4) if (!isNarrowed || search.source(sources, at)) starts.push(at);
  return starts;
}

function findingRow(finding, search, size, open) {
  const { code, severity, place, message, isOld, sources } = finding;
  const starts = sourcesOf(finding, search);
  const total = sources.length / 4;
  const heading = [address(place), element("p", "", element("b", "", titles[code]), " · ", words[message], " ", isOld && element("span", "tag", "baseline"))];
  const aside = (starts.length < total ? `${number(starts.length)} of ` : "") + plural(total, "place");
  const makeInside = (inside) => fill(inside.appendChild(element("ul")), starts, (at) => sourceRow(sources, at), size.inside);
  return expandable(element("span", `tag ${severity}`, severity), heading, total ? aside : "", makeInside, open);
}

function showFindings(size = SCREEN) {
  const [text, severity, code] = ["search", "severity", "code"].map((id) => byId(id).value.trim());
  const search = text ? searchFor(text.toLowerCase()) : null;
  const listed = findings.filter((finding) => !finding.isOld || byId("baseline").checked);
  const matching = listed.filter((finding) => (
    (!severity || finding.severity === severity) && (!code || finding.code === code)
    && (!search || search.itself(finding) || sourcesOf(finding, search).length)
  ));
  const filters = [severity, titles[code], text && `“${text}”`].filter(Boolean).join(", ");
  const total = plural(listed.length, "finding");
  byId("count").textContent = filters ? `${number(matching.length)} of ${total}: ${filters}` : total;
  const open = size === PAPER || matching.length <= 10;
  byId("finding-list").parentNode.hidden = !matching.length;
  fill(byId("finding-list"), matching, (finding) => findingRow(finding, search, size, open), size.findings);
}

function orphanRow({ place, orphan: [reason, confirmed, visits, parents, title] }) {
  const row = element(
    "tr", "",
    element("td", "", address(place), title && element("small", "", words[title])),
    element("td", "", element("span", "tag warning", words[reason]), element("small", "", REASONS[words[reason]])),
    element("td", "", confirmed ? "Yes" : element("span", "tag", "Unconfirmed")),
    byId("visits") && element("td", "number", visits === null ? "–" : number(Math.round(visits))),
    element("td", "", ...(parents.length ? parents.map(address) : ["–"])),
  );
  const headings = byId("orphans").querySelector("thead tr").cells;
  for (const cell of row.cells) cell.dataset.heading = headings[cell.cellIndex].textContent;
  return row;
}

function islandRow([pages, entrances], size) {
  const named = entrances.slice(0, 3).flatMap((place, at) => [at ? ", " : "", address(place)]);
  const needsLink = new Set(entrances);
  const pageRow = (place) => element("li", "", address(place), needsLink.has(place) && element("span", "tag warning", "link to this one"));
  const ordered = [...entrances, ...pages.filter((place) => !needsLink.has(place))];
  const heading = ["Link to ", ...named, entrances.length > 3 && ` and ${number(entrances.length - 3)} more`];
  const makeInside = (inside) => fill(inside.appendChild(element("ul")), ordered, pageRow, size.inside);
  return expandable(element("span", "tag warning", "island"), heading, plural(pages.length, "page"), makeInside, size === PAPER || islands.length <= 3);
}

function showAll(size) {
  if (byId("findings")) showFindings(size);
  if (byId("islands")) fill(byId("island-list"), islands, (island) => islandRow(island, size), size.orphans);
  if (byId("orphans")) {
    const orphans = findings.filter((finding) => finding.orphan && !finding.isOld);
    fill(byId("orphan-list"), orphans, orphanRow, size.orphans, byId("orphan-list").parentNode);
  }
}

if (byId("findings")) {
  for (const [code, title] of Object.entries(titles)) byId("code").add(new Option(title, code));
  document.querySelector(".filters").addEventListener("input", () => showFindings());
  for (const link of document.querySelectorAll("a[data-code]")) {
    link.addEventListener("click", () => {
      byId("search").value = "";
      byId("code").value = link.dataset.code;
      byId("severity").value = link.dataset.severity;
      showFindings();
    });
  }
}
addEventListener("beforeprint", () => showAll(PAPER));
addEventListener("afterprint", () => showAll(SCREEN));
showAll(SCREEN);
