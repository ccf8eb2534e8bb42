// Constants that scripts/site.js fills in.

/** `full` also has the rare readers. `relaxed` and `plain` name the SIMD that a module needs. */
declare const MODULES: Record<"core" | "full", { script: string; relaxed: string; plain: string }>;
declare const OFFLINE: Record<string, string>;
declare const VERSION: string;
