import { along, css, largest } from "../../format";
import { palette } from "../../state/store";

/** The features of the largest size, as bars to the left for less and to the right for more. */
export function Bars({
  names,
  values,
  most = 10,
}: {
  names: string[];
  values: ArrayLike<number>;

  most?: number;
}) {
  const order = [...names.keys()].sort((a, b) => Math.abs(values[b]) - Math.abs(values[a]));
  const top = largest(values);
  return (
    <ol class="bars">
      {order.slice(0, most).map((at) => {
        const [width, isUp] = [(50 * Math.abs(values[at])) / top, values[at] >= 0];
        const style = {
          width: `${width}%`,
          left: `${isUp ? 50 : 50 - width}%`,
          background: css(along(palette.value.signed, +isUp)),
        };
        return (
          <li key={at}>
            <span class="name">{names[at]}</span>
            <span class="unseen">{isUp ? " up" : " down"}</span>
            <span class="track">
              <span style={style} />
            </span>
          </li>
        );
      })}
    </ol>
  );
}
