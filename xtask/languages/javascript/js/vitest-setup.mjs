// Runs in a vitest worker before each file of a batch, and gives the file its own variables.
// It goes round Vite, which would only load modules from inside the project.
const { createRequire } = await import("node:module");
const batch = createRequire(import.meta.url)("./batch.cjs");
const file = batch.find(globalThis.__vitest_worker__.filepath);

if (batch.hasRunAFile) batch.refuse("vitest runs several files in one worker, as without `isolate`");
batch.hasRunAFile = true;
Object.assign(process.env, file.env);
batch.start(file);
