// Runs one file again and again in one vitest, for `runners/warm.py`. Each run has new workers and
// reads its modules afresh. Where that cannot be had, as before vitest 3, this exits.
import { renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import batch from "./batch.cjs";
import Reporter from "./vitest-reporter.mjs";

const [program, ...args] = process.argv.slice(2);
const { createVitest, parseCLI } = await import(pathToFileURL(createRequire(program).resolve("vitest/node")));

Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
const { options } = parseCLI(["vitest", "run", ...args]);
// A reporter that vitest loaded would have a `batch` of its own.
const vitest = await createVitest("test", { ...options, watch: false, reporters: [new Reporter()] });
await (vitest.standalone ?? vitest.init).call(vitest);

const keepsState = ({ globalSetup, browser, isolate, pool, poolOptions }) =>
  [globalSetup ?? []].flat().length || browser?.enabled || isolate === false ||
  poolOptions?.[pool]?.isolate === false || !["forks", "threads"].includes(pool);
if ([vitest, ...vitest.projects].some(({ config }) => keepsState(config))) process.exit(1);
const ownVariables = new Map(vitest.projects.map((project) => [project, project.config.env]));

async function run({ manifest, pattern }) {
  batch.load(manifest);
  const [{ path, env }] = batch.files;
  for (const project of vitest.projects) {
    project.config.env = { ...env, ...ownVariables.get(project) };
    for (const file of [...project.vite.moduleGraph.fileToModulesMap.keys()]) vitest.invalidateFile(file);
    project.vite.moduleGraph.invalidateAll();
  }
  if (pattern) vitest.setGlobalTestNamePattern(pattern);
  else vitest.resetGlobalTestNamePattern();
  vitest.state.filesMap.clear();
  process.exitCode = 0;
  await vitest.runTestSpecifications(await vitest.globTestSpecifications([path]));
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (request.manifest) await run(request);
  writeFileSync(`${request.answer}.new`, String(process.exitCode ?? 0));
  renameSync(`${request.answer}.new`, request.answer);
}
process.exit();
