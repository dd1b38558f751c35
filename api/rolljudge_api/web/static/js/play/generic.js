// A user's own environment: its observation field by field, and a form from its action's schema.

import { fill, h } from "../dom.js";
import { card, valueList } from "../widgets/parts.js";
import { schemaForm } from "../widgets/schema-form.js";
import { brief } from "./brief.js";

export function genericView(env, episode, footer) {
  const form = schemaForm(env.action_schema, { longField: env.text_field });
  const seen = h("div");
  return {
    main: [brief(episode, null, seen), card("Action", [h("div.body", form.element), footer])],
    action: form.read,
    show: ({ reward, done, ...observation }) =>
      fill(seen, valueList(observation) || h("p.muted", "This environment shows the policy nothing more.")),
  };
}
