import { effect } from "@preact/signals";
import { render } from "preact";
import { paint } from "./engine/painter";
import { followLink } from "./state/examples";
import { openFiles, resume } from "./state/opening";
import { palette, problem, theme } from "./state/store";
import { travel } from "./state/undo";
import { work } from "./state/work";
import { App } from "./ui/App";
import { droppedFiles } from "./ui/dropping";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => {
  theme.value = prefersDark.matches ? "Dark" : "Light";
};
prefersDark.onchange = followSystem;
followSystem();

effect(() => {
  document.documentElement.dataset.theme = theme.value;
  paint("palette", theme.value).then(
    ([categories, ramp, signed]) => {
      palette.value = { categories, ramp, signed };
    },
    (error) => {
      problem.value = error.message;
    },
  );
});

const isTyping = ({ target }: Event) =>
  target instanceof Element && target.matches("textarea, input:not([type=checkbox], [type=range], [type=file])");

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", async (event) => {
  event.preventDefault();
  if (event.dataTransfer) openFiles(await droppedFiles(event.dataTransfer));
});
addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain") ?? "";
  if (!isTyping(event) && text.trim().includes("\n")) openFiles([new File([text], "pasted table")]);
});
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || isTyping(event)) return;
  event.preventDefault();
  travel(event.shiftKey ? "redo" : "undo");
});
addEventListener("hashchange", followLink);

render(<App />, document.body);

// Empty work starts the engine, so that the page can say where it will compute. Later work waits behind it.
const resumed = resume();
work("Starting", async () => {})
  .then(() => resumed)
  .then(followLink);
// After the page's own downloads, which the offline copy would otherwise slow.
resumed.then(() => setTimeout(() => navigator.serviceWorker?.register("offline.js").catch(() => {}), 1000));
