// One environment: choosing its task and options, and the episode in play.

import { api, patiently } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { sentence } from "../format.js";
import { recall, remember } from "../memory.js";
import { onStatus } from "../status.js";
import { button, empty, notice } from "../widgets/parts.js";
import { episodeBoard, readSteps } from "./episode.js";
import { editOptions, writeTask } from "./setup-dialogs.js";
import { pickTask } from "./task-picker.js";

const NO_WORKER = {
  judge: [
    "No judge is running",
    "Set `ANTHROPIC_API_KEY` and restart the server, or try the free stand-in: `rolljudge serve --judge offline`.",
  ],
  sandbox: [
    "No sandbox is running",
    "Start the server without `--sandbox none`, or add `rolljudge worker sandbox`.",
  ],
};

export function desk(env) {
  const board = h("div", h("p.muted", "Opening an episode…"));
  const missing = h("div.notices", { role: "status" });
  const refusal = h("div.notices", { role: "alert" });
  const memory = `episode:${env.name}`;
  let choice = {};
  let settings = {};
  let latest = null;

  function lay(episode, steps) {
    fill(refusal);
    fill(board, episodeBoard(env, episode, steps));
  }

  async function start(newChoice, newSettings = settings) {
    const request = (latest = { env: env.name, ...newChoice, ...newSettings });
    const episode = await api.openEpisode(request);
    if (request !== latest) return;
    // A task that was given inline has an id too, but the server cannot find it by that.
    choice = newChoice.task ? newChoice : { task_id: episode.task_id };
    settings = newSettings;
    remember(memory, { id: episode.episode_id, choice, settings });
    lay(episode, []);
  }

  async function resume() {
    const last = recall(memory);
    const episode = await api.episode(last.id);
    const steps = await readSteps(episode);
    if (latest) return;
    ({ choice, settings } = last);
    lay(episode, steps);
  }

  async function arrive() {
    try {
      if (recall(memory)) return await patiently(resume);
    } catch {
      // The episode has expired, or was another key's.
    }
    const { tasks } = await patiently(() => api.tasks(env.name, { limit: 1 }));
    if (latest) return;
    if (tasks.length) await patiently(() => start({ task_id: tasks[0].task_id }));
    else fill(board, empty("This environment has no tasks", "Write a task, or start the server with `--tasks FILE`."));
  }

  const refuse = (error) => fill(refusal, notice("bad", "The episode cannot be opened", error.message));

  onStatus(({ workers }) => {
    const unserved = env.needs.filter((queue) => NO_WORKER[queue] && !workers.some((each) => each.queue === queue));
    refill(missing, unserved.map((queue) => notice("warn", ...NO_WORKER[queue])));
  });
  arrive().catch(refuse);

  const tools = h(
    "div.row",
    button("Choose a task", () => pickTask(env, start)),
    button("Random", () => start({}).catch(refuse)),
    button("Write a task", () => writeTask(env, choice.task, start)),
    button("Options", () => editOptions(env, settings, (edited) => start(choice, edited))),
    button("Restart", () => start(choice).catch(refuse)),
  );
  const heading = h("div", h("h1", sentence(env.name)), h("p.muted.prose", env.description));
  return h("div", h("div.page-head", heading, tools), missing, refusal, board);
}
