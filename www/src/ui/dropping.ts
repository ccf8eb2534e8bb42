// Files from a drop, which may hold folders.

async function filesIn(entry: FileSystemEntry, folder = ""): Promise<File[]> {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    // Every 10x folder's files have the same names, so they take the folder's.
    const isOf10x = /^(matrix\.mtx|(barcodes|features|genes)\.tsv)/.test(file.name);
    return [folder && isOf10x ? new File([file], `${folder}_${file.name}`) : file];
  }
  const [reader, files] = [(entry as FileSystemDirectoryEntry).createReader(), [] as File[]];
  const name = folder && entry.name.includes("_bc_matri") ? folder : entry.name;
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return files.sort((a, b) => a.name.localeCompare(b.name));
    for (const inner of entries) files.push(...(await filesIn(inner, name)));
  }
}

export async function droppedFiles(transfer: DataTransfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return [...transfer.files];
  return (await Promise.all(entries.map((entry) => filesIn(entry)))).flat();
}
