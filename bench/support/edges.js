// Gateways and nginx that end TLS, and h2load as their client.
import { makeCertificate, startNginx, tempFile, tool } from '../../tests/e2e/support/index.js';
import { GENEROUS, NGINX_TUNING, startLeanUpstream, startThrottle } from './contestants.js';
import { cpuSeconds, pin, succeed } from './machine.js';
import { table } from './report.js';
import { rounds, scaled } from './rounds.js';

/** @import { Scope } from '../../tests/e2e/support/scope.js' */
/** @typedef {{pid: number, url: string}} Server */

const CIPHER = 'TLS_AES_128_GCM_SHA256';
export const IDLE_CONNECTIONS = scaled(10_000);
// h2load can vary only the URL, so that is where the client's key is.
const KEYS = scaled(10_000);
export const BY_QUERY = `[[rule]]\nname = "all"\nby = "query:client"\nlimit = "${GENEROUS}"\n`;
/** 64 requests under way. */
export const OVER_HTTP2 = ['-c', '16', '-m', '4'];

/**
 * @param {Scope} scope
 * @param {Record<string, string>} [policies] a gateway is started for each: what follows the first line of `[client]`
 * @returns {Promise<Record<string, Server>>}
 */
export async function startEdges(scope, policies = { throttle: BY_QUERY }) {
  const { port: upstream } = await startLeanUpstream(scope);
  const { site, certFile, keyFile } = await makeCertificate(scope, ['127.0.0.1']);
  const server = `listen_tls = "127.0.0.1:0"\nupstream = "http://127.0.0.1:${upstream}"\nidle_timeout = "10m"`;
  /** @type {Record<string, Server>} */
  const edges = {};
  for (const [name, policy] of Object.entries(policies)) {
    const { pid, tlsUrl } = await startThrottle(scope, { server, rest: `${policy}\n${site}` });
    edges[name] = await pin({ pid, url: tlsUrl });
  }
  const config = (/** @type {number} */ port) => `
    ${NGINX_TUNING}
    keepalive_timeout 10m;
    limit_req_zone $arg_client zone=clients:16m rate=1000000r/s;
    upstream application { server 127.0.0.1:${upstream}; keepalive 128; keepalive_requests 2000000000; }
    server {
      listen 127.0.0.1:${port} ssl http2;
      ssl_protocols TLSv1.3;
      ssl_certificate ${certFile};
      ssl_certificate_key ${keyFile};
      location / {
        limit_req zone=clients burst=1000000 nodelay;
        proxy_pass http://application;
        proxy_http_version 1.1;
        proxy_set_header Connection "";
        proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
      }
    }`;
  const nginx = await startNginx(scope, config, 2 * IDLE_CONNECTIONS + 1000);
  return { ...edges, nginx: await pin({ pid: nginx.pid, url: `https://127.0.0.1:${nginx.port}` }) };
}

/**
 * @param {Server} server
 * @param {string[]} flags
 */
async function h2load({ pid, url }, flags) {
  const requests = scaled(40_000);
  const before = cpuSeconds(pid);
  const args = [...flags, '-n', String(requests), `--tls13-ciphers=${CIPHER}`, '-B', url];
  const { stdout } = await succeed(tool('h2load'), args);
  const perCpuSecond = requests / (cpuSeconds(pid) - before);
  if (!stdout.includes(`status codes: ${requests} 2xx`) || !stdout.includes(CIPHER)) throw new Error(stdout);
  return { perCpuSecond, perSecond: Number(stdout.match(/([\d.]+) req\/s/)?.[1]) };
}

/**
 * Loads the servers in turn with requests for `path`, and prints their medians.
 * @param {Scope} scope
 * @param {Record<string, Server>} servers
 * @param {string} path
 * @param {string[]} flags h2load's
 */
export async function raceOverTls(scope, servers, path, flags) {
  const paths = Array.from({ length: KEYS }, (_, client) => `${path}?client=${client}`);
  const targets = ['-i', tempFile(scope, 'paths', paths.join('\n'))];
  const samples = await rounds(11, servers, (server) => h2load(server, [...flags, ...targets]));
  table(samples, { perCpuSecond: 'a CPU second', perSecond: 'a second' });
  return samples;
}
