import { useEffect, useRef } from "preact/hooks";
import type { ImageShape } from "../../engine/protocol";
import { along, largest } from "../../format";
import { palette } from "../../state/store";

/** A row's values as grey pixels or, if `signed`, from blue for less to red for more. */
export function Picture({
  label,
  shape,
  values,
  signed,
}: {
  label: string;
  shape: ImageShape;
  values: Float32Array;
  signed?: boolean;
}) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const [image, top] = [new ImageData(shape.width, shape.height), largest(values)];
    values.forEach((value, at) => {
      const grey = (255 * value) / top;
      const colour = signed ? along(palette.value.signed, 0.5 + (0.65 * value) / top) : [grey, grey, grey];
      image.data.set([...(colour ?? [0, 0, 0]), 255], 4 * at);
    });
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [values, palette.value]);
  return <canvas ref={canvas} class="picture" role="img" aria-label={label} {...shape} />;
}
