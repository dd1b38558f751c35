// Colours Python well enough to read. It does not parse it.

import { h } from "../dom.js";

const MOST_CHARS = 30_000;
const KEYWORDS =
  "and as assert async await break class continue def del elif else except finally for from global if " +
  "import in is lambda nonlocal not or pass raise return try while with yield";
const KINDS = {
  comment: /#.*/,
  string: /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/,
  keyword: new RegExp(`\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b`),
  literal: /\b(?:\d[\w.]*|True\b|False\b|None\b)/,
  callee: /\b[A-Za-z_]\w*(?=\()/,
};
const TOKEN = new RegExp(Object.entries(KINDS).map(([kind, { source }]) => `(?<${kind}>${source})`).join("|"), "g");

export function highlight(code) {
  if (code.length > MOST_CHARS) return [code];
  const parts = [];
  let end = 0;
  for (const found of code.matchAll(TOKEN)) {
    const kind = Object.keys(KINDS).find((each) => found.groups[each]);
    parts.push(code.slice(end, found.index), h(`span.${kind}`, found[0]));
    end = found.index + found[0].length;
  }
  return [...parts, code.slice(end)];
}
