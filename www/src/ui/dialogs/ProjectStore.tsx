import { size } from "../../format";
import { openProject } from "../../state/opening";
import { pack } from "../../state/project-file";
import { download } from "../../state/saving";
import { snapshot } from "../../state/session";
import { claim, erase, keeping, stored } from "../../state/storage";
import { data, dialog, runs } from "../../state/store";
import { work } from "../../state/work";
import { Button, Check } from "../controls";

async function startAfresh() {
  if (!confirm("Close this project? Whatever you have not saved to a file will be lost.")) return;
  dialog.value = null;
  await openProject(async () => ({
    manifest: { ...snapshot().manifest, data: null, runs: [], shown: null, colouring: null },
    files: [],
  }));
}

async function keep(on: boolean) {
  if (on && !(await claim())) throw new Error("Lowland is open in another tab, which keeps its own project.");
  keeping.value = on;
}

export function ProjectStore() {
  const isEmpty = !data.value && !runs.value.length;
  return (
    <div class="stack">
      <p>
        A project file holds your data files, the recipe, every map's model and your populations. Open it like any data
        file.
      </p>
      <div class="row even">
        <Button primary disabled={isEmpty} onClick={() => download(pack(snapshot()))}>
          Save project
        </Button>
        <Button disabled={isEmpty} onClick={startAfresh}>
          Close project
        </Button>
      </div>
      <h3>Stored in this browser</h3>
      <Check
        label="Keep the project here, so that it survives a reload"
        checked={keeping.value}
        onChange={(on) => work("Storing", () => keep(on))}
      />
      {!stored.value.length && <p class="muted">None of your data is stored.</p>}
      <dl>
        {stored.value.map((file, at) => (
          <div key={at}>
            <dt class="name">{file.name}</dt>
            <dd>{size(file.size)}</dd>
          </div>
        ))}
      </dl>
      <Button disabled={!stored.value.length} onClick={() => work("Erasing", erase)}>
        Erase what is stored
      </Button>
      <p class="muted">
        Nothing leaves this computer.{" "}
        <a href="licences.txt" target="_blank" rel="noopener">
          Licences
        </a>
      </p>
    </div>
  );
}
