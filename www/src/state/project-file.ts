// A project as one file, laid out as safetensors: a JSON header, then each of its files as bytes.

import { FORMAT_VERSION, type Manifest, type Project } from "./session";

const MOST_HEADER_BYTES = 100e6;

export const isProject = (file: File) => file.name.toLowerCase().endsWith(".lowland");

export function pack({ manifest, files }: Project) {
  let end = 0;
  const tensors = files.map(({ size }, at) => {
    end += size;
    return [`file.${at}`, { dtype: "U8", shape: [size], data_offsets: [end - size, end] }];
  });
  const lowland_project = JSON.stringify({ ...manifest, names: files.map((file) => file.name) });
  const header = new Blob([JSON.stringify({ __metadata__: { lowland_project }, ...Object.fromEntries(tensors) })]);
  return new File([new BigUint64Array([BigInt(header.size)]), header, ...files], "project.lowland");
}

export function checkVersion({ format_version }: Manifest) {
  if (format_version > FORMAT_VERSION) {
    throw new Error(
      `This project has format version ${format_version}, from a newer Lowland. Update Lowland to open it.`,
    );
  }
}

export async function unpack(file: File): Promise<Project> {
  const damaged = new Error(`${file.name}: it is not a Lowland project, or it is truncated or damaged.`);
  const read = async () => {
    const start = 8 + Number(new DataView(await file.slice(0, 8).arrayBuffer()).getBigUint64(0, true));
    const header = JSON.parse(await file.slice(8, Math.min(start, MOST_HEADER_BYTES)).text());
    return { start, header, manifest: JSON.parse(header.__metadata__.lowland_project) };
  };
  const { start, header, manifest } = await read().catch(() => Promise.reject(damaged));
  checkVersion(manifest);
  if (!Array.isArray(manifest.names) || !Array.isArray(manifest.runs)) throw damaged;
  const files = manifest.names.map((name: string, at: number) => {
    const [from, to] = header[`file.${at}`]?.data_offsets ?? [];
    if (!(start + to <= file.size)) throw damaged;
    return new File([file.slice(start + from, start + to)], name);
  });
  return { manifest, files };
}
