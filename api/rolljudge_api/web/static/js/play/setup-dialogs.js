// Forms that open a new episode. A refusal is shown in the form, so nothing typed is lost.

import { fill, h } from "../dom.js";
import { openDialog } from "../widgets/dialog.js";
import { notice } from "../widgets/parts.js";
import { schemaForm } from "../widgets/schema-form.js";

const EPISODE_SCHEMA = {
  properties: {
    reward_mode: {
      enum: ["absolute", "improvement", "final"],
      default: "absolute",
      description: "`improvement` pays the gain over the best so far, and `final` pays at the last step alone.",
    },
    max_steps: { type: "integer", minimum: 1, description: "In place of the task's own number of attempts." },
  },
};

function startDialog(title, forms, start) {
  const refusal = h("div.notices", { role: "alert" });
  function onsubmit(event) {
    event.preventDefault();
    start(...forms.map((form) => form.read())).then(
      () => dialog.close(),
      (error) => fill(refusal, notice("bad", "The episode cannot be opened", error.message)),
    );
  }
  const fields = forms.map((form) => form.element);
  const dialog = openDialog(title, h("form.stack", { onsubmit }, fields, refusal, h("button.primary", "Start episode")));
}

export function writeTask(env, values, start) {
  startDialog("Write a task", [schemaForm(env.task_schema, { values })], (task) => start({ task }));
}

export function editOptions(env, settings, start) {
  const forms = [
    schemaForm(env.options_schema, { values: settings.options }),
    schemaForm(EPISODE_SCHEMA, { values: settings }),
  ];
  startDialog("Options", forms, (options, episode) => start({ options, ...episode }));
}
