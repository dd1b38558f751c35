// Starts the page, and shows the part that the address names: #/play/ENV, #/watch or #/steps/ID.

import { api, patiently } from "./api.js";
import { fill } from "./dom.js";
import { playPage } from "./play/page.js";
import { pollStatus } from "./status.js";
import { openStep } from "./step-dialog.js";
import { watchPage } from "./watch/page.js";

pollStatus();
const { envs } = await patiently(api.envs);
// Both pages live on while hidden, so a draft and the charts' history survive a switch.
const pages = { play: playPage(envs), watch: watchPage(envs) };

function route() {
  const [, section, subject] = location.hash.split("/");
  const name = section === "watch" || section === "steps" ? "watch" : "play";
  const holder = document.getElementById("page");
  if (holder.firstChild !== pages[name].element) fill(holder, pages[name].element);
  document.title = `${pages[name].show(subject)} · rolljudge`;
  for (const each of Object.keys(pages)) {
    document.getElementById(`to-${each}`).ariaCurrent = each === name ? "page" : null;
  }
  if (section === "steps" && subject) {
    openStep(subject).addEventListener("close", () => history.replaceState(null, "", "#/watch"));
  }
}

addEventListener("hashchange", route);
route();
