// Runs in a jest worker, round each file of a batch. jest gives a file new globals and new copies
// of the project's modules, but Node's own modules and the working folder are the worker's. So
// those are put back here as they were before the first file.
const batch = require("./batch.cjs");

const CORE_MODULES = `assert buffer child_process crypto dns events fs fs/promises http https net os
  path readline stream timers timers/promises tls url util zlib`.split(/\s+/);

const original = new Map();
for (const exported of CORE_MODULES.map((name) => require(`node:${name}`))) {
  const members = Object.values(Object.getOwnPropertyDescriptors(exported));
  for (const object of [exported, ...members.map(({ value }) => value?.prototype).filter(Boolean)]) {
    original.set(object, Object.getOwnPropertyDescriptors(object));
  }
}
const streams = [process.stdout, process.stderr].map((stream) => ({ stream, write: stream.write, isTTY: stream.isTTY, columns: stream.columns }));
const { chdir } = process;
const folder = process.cwd();

function restore() {
  if (process.cwd() !== folder) chdir(folder);
  for (const { stream, ...properties } of streams) Object.assign(stream, properties);
  for (const [object, properties] of original) {
    for (const key of Reflect.ownKeys(object)) {
      if (!Object.hasOwn(properties, key)) Reflect.deleteProperty(object, key);
    }
    for (const key of Reflect.ownKeys(properties)) Reflect.defineProperty(object, key, properties[key]);
  }
}

// Timers, requests and processes that are under way. Alone, jest would wait for what they do.
const pending = () => process.getActiveResourcesInfo().filter((kind) => /Timeout|FS|TCP|Process|Addr/.test(kind)).length;

module.exports = async function runFile(globalConfig, config, environment, runtime, path, ...rest) {
  const file = batch.find(path);
  const inner = require(config.innerTestRunner);
  Object.assign(process.env, file.env);
  Object.assign(environment.global.process.env, file.env);
  batch.start(file);
  const before = pending();
  try {
    return await (inner.default ?? inner)(globalConfig, config, environment, runtime, path, ...rest);
  } finally {
    restore();
    batch.write(file, pending() > before ? [{ outlived: true }] : []);
    batch.end(file);
  }
};
