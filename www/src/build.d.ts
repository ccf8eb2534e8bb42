// Constants that scripts/site.js fills in.

/** `full` also has the rare readers. */
declare const MODULES: Record<"core" | "full", { script: string; wasm: string }>;
declare const OFFLINE: Record<string, string>;
declare const VERSION: string;
