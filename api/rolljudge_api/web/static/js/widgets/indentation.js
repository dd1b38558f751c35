// What Tab, Enter and Backspace do to Python in a textarea.

const INDENT = "    ";

/** `execCommand` is the one way to edit a textarea that keeps its undo history. */
function replace(area, start, end, text) {
  area.setSelectionRange(start, end);
  document.execCommand(text ? "insertText" : "delete", false, text);
}

const lineStart = (text, at) => text.slice(0, at).lastIndexOf("\n") + 1;

export function tab(area, outwards) {
  const { value, selectionStart: from, selectionEnd: to } = area;
  const start = lineStart(value, from);
  if (from === to && !outwards) return replace(area, from, to, INDENT.slice((from - start) % INDENT.length));
  const last = to > from && value[to - 1] === "\n" ? to - 1 : to;
  const end = `${value}\n`.indexOf("\n", last);
  const lines = value.slice(start, end);
  const shifted = outwards ? lines.replace(/^( {1,4}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
  if (shifted === lines) return;
  replace(area, start, end, shifted);
  const movedTo = Math.max(start, to + shifted.length - lines.length);
  area.setSelectionRange(from === to ? movedTo : start, movedTo);
}

export function newLine(area) {
  const { value, selectionStart: from, selectionEnd: to } = area;
  const line = value.slice(lineStart(value, from), from);
  const opensBlock = /[:([{]$/.test(line.trimEnd());
  replace(area, from, to, `\n${line.match(/^[ \t]*/)[0]}${opensBlock ? INDENT : ""}`);
}

/** Within a line's indentation, select a whole level for Backspace to remove. */
export function selectLevel(area) {
  const { value, selectionStart: from, selectionEnd: to } = area;
  const before = value.slice(lineStart(value, from), from);
  if (from === to && /^ +$/.test(before)) {
    area.setSelectionRange(from - (before.length % INDENT.length || INDENT.length), to);
  }
}
