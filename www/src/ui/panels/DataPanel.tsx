import { count } from "../../format";
import { embeddedOf } from "../../state/fields";
import { openFiles } from "../../state/opening";
import { data } from "../../state/store";
import { opens } from "../App";
import { Button, FileButton } from "../controls";

export function DataPanel() {
  const summary = data.value?.summary;
  if (!summary) {
    return (
      <section>
        <p class="muted">No file is open.</p>
      </section>
    );
  }
  const { files, rows, recipe } = summary;
  return (
    <section>
      <div>
        <p class="name strong" title={files.map((file) => file.name).join("\n")}>
          {files.length === 1 ? files[0].name : `${files.length} files, from ${files[0].name}`}
        </p>
        <p class="muted name">
          {count(rows, "row")} × {count(embeddedOf(summary).length, "column")}
          {recipe.filter && ` in ${recipe.filter}`}
        </p>
      </div>
      <div class="row">
        <Button onClick={opens("channels")}>Columns</Button>
        {!recipe.image && <Button onClick={opens("gates")}>Gates</Button>}
        <FileButton label="Add files" onFiles={(more) => openFiles(more, { add: true })} />
      </div>
    </section>
  );
}
