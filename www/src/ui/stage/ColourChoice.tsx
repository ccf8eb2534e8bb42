// What the map is coloured by.

import { useMemo, useState } from "preact/hooks";
import type { DataSummary } from "../../engine/protocol";
import { colourBy, colourings, titleOf } from "../../state/fields";
import { colouring, type Run } from "../../state/store";
import { Labelled } from "../controls";

/** A list of every gene would hold up the page, so the others are found by typing. */
const MOST_OPTIONS = 100;
const MOST_SUGGESTIONS = 12;

function ColumnSearch({ columns }: { columns: string[] }) {
  const [matches, setMatches] = useState<string[]>([]);
  function find(text: string) {
    const start = text.trim().toLowerCase();
    const found = start ? columns.filter((name) => name.toLowerCase().startsWith(start)) : [];
    const Column = found.find((name) => name.length === start.length);
    setMatches(found.slice(0, MOST_SUGGESTIONS));
    if (Column) colourBy({ Column });
  }
  return (
    <>
      <input
        type="search"
        aria-label="Gene or column to show"
        placeholder="Type a gene"
        list="matching-columns"
        onInput={(event) => find(event.currentTarget.value)}
      />
      <datalist id="matching-columns">
        {matches.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

export function ColourChoice({ run, summary }: { run: Run | null; summary: DataSummary }) {
  const chosen = colouring.value;
  const groups = useMemo(
    () =>
      colourings(summary, run).map(([label, fields]) => {
        const listed = fields.filter((field, at) => at < MOST_OPTIONS || titleOf(field) === titleOf(chosen));
        return [label, listed] as const;
      }),
    [summary, run, chosen],
  );
  return (
    <>
      <Labelled label="Colour by">
        {(id) => (
          <select
            id={id}
            value={JSON.stringify(chosen)}
            onChange={(event) => colourBy(JSON.parse(event.currentTarget.value))}
          >
            <option value="null">Nothing</option>
            {groups
              .filter(([, fields]) => fields.length)
              .map(([label, fields]) => (
                <optgroup key={label} label={label}>
                  {fields.map((field) => (
                    <option key={JSON.stringify(field)} value={JSON.stringify(field)}>
                      {titleOf(field)}
                    </option>
                  ))}
                </optgroup>
              ))}
          </select>
        )}
      </Labelled>
      {summary.columns.length > MOST_OPTIONS && !summary.recipe.image && <ColumnSearch columns={summary.columns} />}
    </>
  );
}
