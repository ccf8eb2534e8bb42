// Native controls with their labels.

import { type LucideIcon, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";
import { problem } from "../state/store";

export function Labelled({ label, children }: { label: string; children: (id: string) => ComponentChildren }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children(id)}
    </div>
  );
}

interface SelectProps<T> {
  label: string;
  value: T;
  options: (readonly [NoInfer<T>, string])[];
  onChange(value: NoInfer<T>): void;
}

export function Select<T>({ label, value, options, onChange }: SelectProps<T>) {
  const text = (own: T) => (typeof own === "string" ? own : JSON.stringify(own));
  return (
    <Labelled label={label}>
      {(id) => (
        <select
          id={id}
          value={text(value)}
          onChange={(event) => onChange(options[event.currentTarget.selectedIndex][0])}
        >
          {options.map(([own, title]) => (
            <option key={text(own)} value={text(own)}>
              {title}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

export const asOptions = (names: string[]) => names.map((name) => [name, name] as const);

interface NumberProps {
  label: string;
  value: number | null | undefined;
  placeholder?: string;
  whole?: boolean;
  onChange(value: number | null): void;
}

export function NumberField({ label, value, placeholder = "auto", whole, onChange }: NumberProps) {
  const change = ({ valueAsNumber: number }: HTMLInputElement) =>
    onChange(Number.isNaN(number) ? null : whole ? Math.min(Math.max(0, Math.round(number)), 2 ** 31) : number);
  return (
    <Labelled label={label}>
      {(id) => (
        // Uncontrolled, so that a redraw of the page does not undo what is being typed.
        <input
          id={id}
          key={value}
          type="number"
          step={whole ? 1 : "any"}
          defaultValue={value ?? ""}
          placeholder={placeholder}
          onChange={(event) => change(event.currentTarget)}
        />
      )}
    </Labelled>
  );
}

interface SliderProps {
  label: string;
  value: number;
  range: [number, number];
  step?: number;
  onInput(value: number): void;
}

export function Slider({ label, value, range: [min, max], step = (max - min) / 100, onInput }: SliderProps) {
  return (
    <Labelled label={label}>
      {(id) => (
        <input
          id={id}
          type="range"
          {...{ min, max, step, value }}
          onInput={(event) => onInput(event.currentTarget.valueAsNumber)}
        />
      )}
    </Labelled>
  );
}

export function Check({ label, checked, onChange }: { label: string; checked: boolean; onChange(on: boolean): void }) {
  return (
    <label class="check">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

interface ButtonProps {
  onClick(): unknown;
  disabled?: boolean;
  pressed?: boolean;
}

export function Button({
  children,
  primary,
  pressed,
  ...rest
}: ButtonProps & { children: ComponentChildren; primary?: boolean }) {
  return (
    <button type="button" class={primary ? "button primary" : "button"} aria-pressed={pressed} {...rest}>
      {children}
    </button>
  );
}

export function IconButton({ icon: Icon, label, pressed, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" class="button icon" aria-label={label} title={label} aria-pressed={pressed} {...rest}>
      <Icon size={16} aria-hidden />
    </button>
  );
}

export function FileButton({
  label,
  primary,
  id,
  onFiles,
}: {
  label: string;
  primary?: boolean;
  id?: string;
  onFiles(files: File[]): unknown;
}) {
  const take = (input: HTMLInputElement) => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length) onFiles(files);
  };
  return (
    <label class={primary ? "button primary" : "button"}>
      {label}
      <input id={id} type="file" class="unseen" multiple onChange={(event) => take(event.currentTarget)} />
    </label>
  );
}

export function Tabs<T>({ value, options, onChange }: Omit<SelectProps<T>, "label">) {
  return (
    <div class="tabs">
      {options.map(([own, title]) => (
        <button key={title} type="button" aria-pressed={own === value} onClick={() => onChange(own)}>
          {title}
        </button>
      ))}
    </div>
  );
}

export function Dialog({
  title,
  narrow,
  children,
  onClose,
}: {
  title: string;
  narrow?: boolean;
  children: ComponentChildren;
  onClose(): void;
}) {
  const element = useRef<HTMLDialogElement>(null);
  useEffect(() => element.current?.showModal(), []);
  return (
    <dialog ref={element} class={narrow ? "narrow" : ""} aria-label={title} onClose={onClose}>
      <div class="heading">
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" onClick={() => element.current?.close()} />
      </div>
      {/* The page's own alert is out of reach behind a modal dialog. */}
      <p class="problem" aria-live="assertive">
        {problem.value}
      </p>
      {children}
    </dialog>
  );
}

export function Folded({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <details>
      <summary>{title}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}

/** A table that may be wider than its place, and so scrolls, also from the keyboard. */
export function Table({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region must take the focus
    <section class="scrolls" aria-label={title} tabIndex={0}>
      <table>{children}</table>
    </section>
  );
}
