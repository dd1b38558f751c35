// A form for any JSON Schema object. What has no plain control is typed as JSON.

import { h } from "../dom.js";
import { sentence } from "../format.js";
import { field, select } from "./parts.js";

/** See through references, and through "or null". */
function resolve(property, root) {
  const { $ref, anyOf, ...rest } = property;
  if ($ref) return { ...root.$defs[$ref.split("/").at(-1)], ...rest };
  const choices = anyOf?.filter((each) => each.type !== "null");
  return choices?.length === 1 ? { ...resolve(choices[0], root), ...rest } : rest;
}

// Each kind gives a control, and a reader that returns undefined for "left out".

function choice(values, { required, initial }) {
  const choices = values.map((value, at) => [at, String(value)]);
  const control = select(required || initial != null ? choices : [["", "Not set"], ...choices]);
  if (values.includes(initial)) control.value = values.indexOf(initial);
  return [control, () => values[control.value]];
}

function checkbox({ initial }) {
  const control = h("input", { type: "checkbox", checked: initial === true });
  return [control, () => control.checked];
}

function number({ type, minimum: min, maximum: max }, { required, initial }) {
  const step = type === "integer" ? 1 : "any";
  const control = h("input", { type: "number", required, min, max, step, value: initial });
  return [control, () => (control.value === "" ? undefined : control.valueAsNumber)];
}

function text({ required, initial, long }) {
  const control = h("textarea", { rows: long ? 5 : 1 }, initial);
  return [control, () => (control.value || required || initial ? control.value : undefined)];
}

function json({ required, initial }) {
  const read = () => (control.value.trim() ? JSON.parse(control.value) : undefined);
  function oninput() {
    try {
      read();
      control.setCustomValidity("");
    } catch (error) {
      control.setCustomValidity(`This is not JSON. ${error.message}`);
    }
  }
  const attributes = { rows: 2, required, placeholder: "JSON", spellcheck: "false", oninput };
  const control = h("textarea.mono", attributes, initial != null && JSON.stringify(initial));
  return [control, read];
}

function controlFor(property, use) {
  if (property.enum || "const" in property) return choice(property.enum ?? [property.const], use);
  if (property.type === "boolean") {
    return use.required || use.initial != null ? checkbox(use) : choice([true, false], use);
  }
  if (property.type === "integer" || property.type === "number") return number(property, use);
  return property.type === "string" ? text(use) : json(use);
}

/** `values` replace the schema's defaults, and `longField` gets room for a paragraph. */
export function schemaForm(schema, { values = {}, longField } = {}) {
  const root = { $defs: schema.$defs, ...resolve(schema, schema) };
  const fields = Object.entries(root.properties ?? {}).map(([name, unresolved]) => {
    const property = resolve(unresolved, root);
    const required = root.required?.includes(name) ?? false;
    const initial = Object.hasOwn(values, name) ? values[name] : property.default;
    const [control, read] = controlFor(property, { required, initial, long: name === longField });
    const label = [sentence(name), !required && initial == null && h("span.muted", " (optional)")];
    return { name, read, element: field(label, control, property.description) };
  });
  return {
    element: h("div.stack", fields.map((each) => each.element)),
    read: () => Object.fromEntries(fields.map(({ name, read }) => [name, read()])),
  };
}
