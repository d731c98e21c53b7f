// Runs the benchmarks that ONLY names, or all of them. docs/performance.md has the method.
import { cpus } from 'node:os';
import { withScope } from '../tests/e2e/support/index.js';
import { admin } from './parts/admin.js';
import { api } from './parts/api.js';
import { idle, tls } from './parts/edge.js';
import { flow } from './parts/flow.js';
import { latency, proxy, refuse } from './parts/gateway.js';
import { growth, rules } from './parts/growth.js';
import { java } from './parts/java.js';
import { jwt } from './parts/jwt.js';
import { laravel } from './parts/laravel.js';
import { library } from './parts/library.js';
import { logins } from './parts/logins.js';
import { memory } from './parts/memory.js';
import { plans } from './parts/plans.js';
import { realistic } from './parts/realistic.js';
import { redis } from './parts/redis.js';
import { replay } from './parts/replay.js';
import { moving } from './parts/shortener-import.js';
import { shortener } from './parts/shortener.js';
import { tables } from './parts/tables.js';
import { tokens } from './parts/tokens.js';
import { keepOffServerCore } from './support/machine.js';
import { printSummary } from './support/report.js';
import { QUICK } from './support/rounds.js';

const PARTS = new Map(
  [
    refuse,
    proxy,
    latency,
    tls,
    idle,
    flow,
    logins,
    tokens,
    jwt,
    realistic,
    memory,
    redis,
    plans,
    api,
    rules,
    admin,
    growth,
    tables,
    laravel,
    library,
    java,
    shortener,
    moving,
    replay,
  ].map((part) => [part.name, part]),
);

const names = process.env.ONLY ? process.env.ONLY.split(',') : [...PARTS.keys()];
const parts = names.map((name) => {
  const part = PARTS.get(name);
  if (part) return part;
  console.error(`There is no benchmark "${name}". ONLY takes any of ${[...PARTS.keys()].join(',')}`);
  return process.exit(2);
});

console.log(`${cpus()[0].model}, ${cpus().length} cores`);
if (QUICK) console.log('QUICK only shows that the benchmarks run: the figures below mean nothing.');
await keepOffServerCore();
for (const part of parts) {
  console.log(`\n== ${part.name}`);
  try {
    await withScope(part);
  } catch (error) {
    console.error(`${part.name} could not be measured:`, error);
    process.exitCode = 1;
  }
}
printSummary();
