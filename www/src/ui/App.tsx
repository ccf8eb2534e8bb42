import { Moon, Redo2, Sun, Undo2, X } from "lucide-preact";
import { openFiles } from "../state/opening";
import { data, dialog, forming, notices, problem, shown, theme, tourStep } from "../state/store";
import { future, past, travel } from "../state/undo";
import { Button, Dialog, FileButton, IconButton } from "./controls";
import { Channels } from "./dialogs/Channels";
import { Gates } from "./dialogs/Gates";
import { ProjectStore } from "./dialogs/ProjectStore";
import { TwoMarkers } from "./dialogs/TwoMarkers";
import { DataPanel } from "./panels/DataPanel";
import { MethodPanel } from "./panels/MethodPanel";
import { ResultsPanel } from "./panels/ResultsPanel";
import { Stage } from "./stage/Stage";
import { StatusBar } from "./stage/StatusBar";
import { Tour } from "./stage/Tour";
import { Examples } from "./stage/Welcome";

export const opens = (name: typeof dialog.value) => () => {
  [dialog.value, problem.value] = [name, ""];
};

function Header() {
  const isDark = theme.value === "Dark";
  return (
    <header>
      <h1>
        <img src={document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href} alt="" />
        Lowland
      </h1>
      <FileButton id="open" label="Open data" onFiles={openFiles} />
      <Button onClick={opens("examples")}>Examples</Button>
      <span class="spacer" />
      <IconButton icon={Undo2} label="Undo" disabled={!past.value.length} onClick={() => travel("undo")} />
      <IconButton icon={Redo2} label="Redo" disabled={!future.value.length} onClick={() => travel("redo")} />
      <Button onClick={opens("project")}>Project</Button>
      <Button onClick={() => (tourStep.value = 0)}>Tour</Button>
      <IconButton
        icon={isDark ? Sun : Moon}
        label={isDark ? "Light theme" : "Dark theme"}
        onClick={() => (theme.value = isDark ? "Light" : "Dark")}
      />
    </header>
  );
}

function Messages() {
  return (
    <div class="messages">
      <div class={problem.value ? "message problem" : ""}>
        <p role="alert">{problem.value}</p>
        {problem.value && <IconButton icon={X} label="Dismiss the error" onClick={() => (problem.value = "")} />}
      </div>
      <div aria-live="polite">
        {notices.value.map((sentence) => (
          <div key={sentence} class="message">
            <p>{sentence}</p>
            <IconButton
              icon={X}
              label="Dismiss"
              onClick={() => (notices.value = notices.value.filter((own) => own !== sentence))}
            />
          </div>
        ))}
      </div>
    </div>
  );
}

function Dialogs() {
  const [name, summary, run] = [dialog.value, data.value?.summary, shown.value];
  const titles = { channels: "Columns", gates: "Gates", plot: "Two markers", project: "Project", examples: "Examples" };
  return (
    name && (
      <Dialog title={titles[name]} narrow={name === "project"} onClose={() => (dialog.value = null)}>
        {name === "channels" && summary && <Channels summary={summary} />}
        {name === "gates" && summary && <Gates summary={summary} />}
        {name === "plot" && run?.info.data && <TwoMarkers run={run} summary={run.info.data} />}
        {name === "project" && <ProjectStore />}
        {name === "examples" && <Examples />}
      </Dialog>
    )
  );
}

export function App() {
  return (
    <>
      <Header />
      <aside aria-label="Controls">
        <DataPanel />
        <MethodPanel />
        {shown.value && !forming.value && <ResultsPanel run={shown.value} />}
      </aside>
      <main>
        <Stage />
        <Tour />
        <Messages />
        <StatusBar />
      </main>
      <Dialogs />
    </>
  );
}
