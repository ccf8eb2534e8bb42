import { Cpu, Pause, Play, StepForward } from "lucide-preact";
import { control, device } from "../../engine/engine";
import { duration } from "../../format";
import { pause } from "../../state/running";
import { forming, progress, scrubbed, shown, status, training } from "../../state/store";
import { LossCurve } from "../charts/LossCurve";
import { IconButton, Slider } from "../controls";

function Replay() {
  const now = training.value;
  const frames = now && (forming.value || now.run === shown.value?.key) ? now.frames.length : 0;
  return (
    <>
      {now && forming.value && (
        <IconButton
          icon={now.paused ? Play : Pause}
          label={now.paused ? "Resume" : "Pause"}
          onClick={() => pause(!now.paused)}
        />
      )}
      {now && forming.value && (
        <IconButton icon={StepForward} label="One step" disabled={!now.paused} onClick={() => control("Step")} />
      )}
      {frames > 1 && (
        <Slider
          label="Replay"
          value={scrubbed.value ?? frames}
          range={[0, frames]}
          step={1}
          onInput={(at) => (scrubbed.value = at < frames ? at : null)}
        />
      )}
      <LossCurve losses={(forming.value ? now : shown.value)?.losses ?? []} />
    </>
  );
}

export function StatusBar() {
  const [now, where] = [progress.value, device.value];
  const phase = training.value?.paused ? "Paused" : now?.phase;
  const isForced = new URLSearchParams(location.search).get("backend") === "cpu";
  return (
    <div class="status-bar">
      {now && <progress aria-label="Progress" value={now.fraction} />}
      <div class="state">
        <p role="status">{status.value === "Stopping" ? status.value : (phase ?? status.value)}</p>
        {now && (
          <p class="muted">
            {Math.round(100 * now.fraction)}%
            {now.seconds_left !== null && `, about ${duration(Math.ceil(now.seconds_left)).replace(".0", "")} left`}
          </p>
        )}
      </div>
      <Replay />
      {where && (
        <p class="muted row device" title={where.description}>
          <Cpu size={14} aria-hidden /> {where.gpu ? "WebGPU" : isForced ? "CPU" : "CPU (no WebGPU)"}
        </p>
      )}
    </div>
  );
}
