import type { DataSummary, Point, RowDetail, View } from "../../engine/protocol";
import { short, whole } from "../../format";
import { embeddedOf } from "../../state/fields";
import { Picture } from "../charts/Picture";

const MOST_VALUES = 6;

export interface Hover {
  pixel: Point;
  view: View;
  values: Float32Array;
  /** Absent for a decoded place. */
  row?: RowDetail;
}

export function Tooltip({ hover: { pixel, view, values, row }, summary }: { hover: Hover; summary: DataSummary }) {
  const { image } = summary.recipe;
  const channels = embeddedOf(summary).map((channel, at) => ({ ...channel, value: values[at] }));
  const standing = ({ value, mean, deviation }: (typeof channels)[number]) => (value - mean) / (deviation || 1);
  const top =
    channels.length > MOST_VALUES ? channels.sort((a, b) => standing(b) - standing(a)).slice(0, MOST_VALUES) : channels;
  const isPicture = image && values.length === image.width * image.height;
  const lines = [
    ...(row?.labels.slice(0, 4) ?? []),
    ...(isPicture ? [] : top.map((own) => [own.title, short(own.value + own.origin)])),
  ];
  const [flipX, flipY] = [pixel[0] > view.width - 260, pixel[1] > view.height / 2];
  const translate = `${flipX ? "calc(-100% - 14px)" : "14px"} ${flipY ? "calc(-100% - 14px)" : "14px"}`;
  return (
    <div class="tooltip" role="tooltip" style={{ left: `${pixel[0]}px`, top: `${pixel[1]}px`, translate }}>
      <h3>{row ? (row.id ?? `Row ${whole(row.number)}`) : "Decoded here"}</h3>
      {row && summary.files.length > 1 && <p class="muted">{row.file}</p>}
      {isPicture && <Picture label="The row as a picture" shape={image} values={values} />}
      <dl>
        {lines.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
