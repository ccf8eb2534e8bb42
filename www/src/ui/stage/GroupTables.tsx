import { along, css, percent, short, whole } from "../../format";
import { currentGrouping, titleOf } from "../../state/fields";
import { exportRun } from "../../state/saving";
import { palette, type Run } from "../../state/store";
import { Button, Table } from "../controls";
import { useProfile } from "../hooks";
import { Swatch } from "../map/Legend";

const GroupName = ({ name, code }: { name: string; code: number }) => (
  <th scope="row">
    <Swatch code={code} /> {name}
  </th>
);

export function GroupTables({ run }: { run: Run }) {
  const field = currentGrouping(run);
  const profile = useProfile(run, field);
  if (!field) return <p class="waiting">Under Groups, draw a population or find clusters to fill these tables.</p>;
  if (!profile) return <p class="waiting">Comparing the groups.</p>;
  const { features, groups, files } = profile;
  const ends = features.map((_, at) =>
    [Math.min, Math.max].map((end) => end(...groups.map((group) => group.medians[at]))),
  );
  // A marker that hardly differs between the groups stays dark, instead of stretching its noise over the ramp.
  const least = run.info.data?.recipe.standardise ? 0 : 0.3 * Math.max(...ends.map(([low, high]) => high - low));
  const shade = (median: number, [low, high]: number[]) =>
    css(along(palette.value.ramp, (median - low) / Math.max(high - low, least)));
  return (
    <div class="page wide">
      {!run.info.data?.recipe.image && (
        <>
          <h2>Medians by {titleOf(field)}</h2>
          <Table title="Heat map of medians">
            <tr class="slanted">
              <td />
              {features.map((name) => (
                <th key={name} scope="col">
                  <span>{name}</span>
                </th>
              ))}
            </tr>
            {groups.map(({ name, medians }, code) => (
              <tr key={name} class="heat">
                <GroupName {...{ name, code }} />
                {medians.map((median, at) => (
                  <td
                    key={features[at]}
                    title={`${features[at]}: ${short(median)}`}
                    style={{ background: shade(median, ends[at]) }}
                  >
                    <span class="unseen">{short(median)}</span>
                  </td>
                ))}
              </tr>
            ))}
          </Table>
          <p class="muted">Each column runs from its lowest median (dark) to its highest (yellow).</p>
        </>
      )}
      <h2>Share of each sample</h2>
      <Table title="Shares">
        <tr>
          <td />
          {files.map(([name]) => (
            <th key={name} scope="col" class="wraps">
              {name.replace(/\.\w+$/, "").replaceAll("_", " ")}
            </th>
          ))}
        </tr>
        {groups.map(({ name, counts }, code) => (
          <tr key={name} class="ruled">
            <GroupName {...{ name, code }} />
            {counts.map((count, at) => (
              <td key={files[at][0]}>
                {percent(count, files[at][1])} <span class="muted">({whole(count)})</span>
              </td>
            ))}
          </tr>
        ))}
      </Table>
      <div class="row">
        <Button onClick={() => exportRun(run, { Counts: field })}>Save the counts</Button>
      </div>
    </div>
  );
}
