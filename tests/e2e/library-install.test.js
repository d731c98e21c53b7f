// The library as another CMake project takes it, and the C++ of the docs as such a project.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { program, run, sourceFile, tempDir, tool } from './support/index.js';
import { PAGES, snippetsOf } from './support/manual.js';

const plainBuildOnly = { skip: process.env.THROTTLE_SANITIZER ? 'the library is built with a sanitizer' : false };
const read = (path) => readFileSync(sourceFile(path), 'utf8');
const filesOf = (folder, ending) =>
  readdirSync(sourceFile(folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`);

async function cmake(...args) {
  const { code, stdout, stderr } = await run(tool('cmake'), args, { timeoutMs: 300_000 });
  assert.equal(code, 0, stdout + stderr);
}

const snippets = (page, ...languages) => snippetsOf(page).filter(({ language }) => languages.includes(language));

/** The C++ of every page, apart from excerpts of the examples, which are built anyway. */
function cppSnippets() {
  const squeezed = (code) => code.replace(/\s+/g, ' ').trim();
  const examples = squeezed(filesOf('examples/library', 'pp').map(read).join(''));
  const all = PAGES.flatMap((page) => snippets(page, 'cpp', 'c++'));
  return all.filter(({ code }) => !examples.includes(squeezed(code)));
}

const isProgram = ({ code }) => code.includes('int main(');

/** One file with each snippet in a function of its own. */
function asOneSource(own) {
  assert.ok(own.length >= 5, 'the snippets were not found');
  const INCLUDE = /^#include.*$/gm;
  const includes = own.flatMap(({ code }) => code.match(INCLUDE) ?? []);
  const functions = own.map(
    ({ page, line, code }, i) => `void snippet_${i}() {\n#line ${line} "${page}"\n${code.replace(INCLUDE, '')}}`,
  );
  return ['#include <throttle/throttle.hpp>', ...includes, ...functions, ''].join('\n');
}

const [INSTALLED, FETCHED] = snippets('docs/library.md', 'cmake').map(({ code }) => code);
const [{ code: MAIN }] = snippets('docs/library.md', 'cpp');

test('a project builds and runs against the installed library, with every snippet', plainBuildOnly, async (t) => {
  const prefix = tempDir(t);
  await cmake('--install', program('..'), '--prefix', prefix, '--component', 'library');
  assert.deepEqual(readdirSync(join(prefix, 'include')), ['throttle']);
  assert.deepEqual(readdirSync(join(prefix, 'include/throttle')), readdirSync(sourceFile('include/throttle')));

  const others = cppSnippets().filter(({ code }) => code !== MAIN);
  const programs = others.filter(isProgram).map(({ code }, i) => [`program_${i}`, code]);
  const project = tempDir(t, {
    'CMakeLists.txt': [
      INSTALLED,
      'target_sources(app PRIVATE snippets.cpp)',
      'link_libraries(throttle::throttle)',
      ...programs.map(([name]) => `add_executable(${name} ${name}.cpp)`),
    ].join('\n'),
    'main.cpp': MAIN,
    'snippets.cpp': asOneSource(others.filter((snippet) => !isProgram(snippet))),
    ...Object.fromEntries(programs.map(([name, code]) => [`${name}.cpp`, code])),
  });
  const build = join(project, 'build');
  const strict = '-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror -Wno-unused';
  await cmake('-S', project, '-B', build, '-G', 'Ninja', `-DCMAKE_PREFIX_PATH=${prefix}`, strict);
  await cmake('--build', build);
  const { stdout } = await run(join(build, 'app'));
  assert.match(stdout, /^2 left\n1 left\n0 left\ntry again in \d+ ms\n$/);
});

const LIBRARY_MODULES = read('CMakeLists.txt')
  .match(/THROTTLE_LIBRARY_MODULES (.+)\)/)[1]
  .split(' ')
  .sort();
const onDebian12 = readFileSync('/etc/os-release', 'utf8').includes('bookworm');

/** The Debian packages of the files that CMake has found and of the headers that `folders` include. */
async function packagesUsed(cache, folders) {
  const found = [...cache.matchAll(/^(?!CMAKE_)\w+:(?:FILE)?PATH=(\/usr\/.+)$/gm)].map(([, path]) => path);
  const { stdout: headers } = await run(tool('grep'), ['-rhoP', '^#include <\\K[^>]+', ...folders]);
  const included = [...new Set(headers.trim().split('\n'))].map((header) => `/usr/include/${header}`);
  const files = [...found, ...included].filter((path) => existsSync(path) && statSync(path).isFile());
  const { stdout: owners } = await run(tool('dpkg-query'), ['--search', ...files]);
  return [...new Set(owners.match(/^[^:\s]+(?=:)/gm))];
}

/** Those that the manual has people install, and what the C++ compiler brings. */
function packagesOfTheManual() {
  const { code } = snippets('docs/library.md', 'sh').find(({ code }) => code.includes('apt install'));
  return [...code.split(/\s+/), 'libc6-dev', 'linux-libc-dev'];
}

// Building the library a second time would take minutes, so only the project's own file is compiled.
test('FetchContent brings the library alone, with C++20 and none of our flags', plainBuildOnly, async (t) => {
  const project = tempDir(t, { 'CMakeLists.txt': INSTALLED.replace(/^find_package.*$/m, FETCHED), 'main.cpp': MAIN });
  const build = join(project, 'build');
  const options = [`-DFETCHCONTENT_SOURCE_DIR_THROTTLE=${sourceFile('.')}`, '-DCMAKE_EXPORT_COMPILE_COMMANDS=ON'];
  await cmake('-S', project, '-B', build, '-G', 'Ninja', ...options);

  const commands = JSON.parse(readFileSync(join(build, 'compile_commands.json'), 'utf8'));
  const files = commands.map(({ file }) => file).filter((file) => file !== join(project, 'main.cpp'));
  const modules = files.map((file) => file.match(/\/src\/(\w+)\/CMakeFiles\/.*\/Unity\//)?.[1] ?? file);
  assert.deepEqual(modules.sort(), LIBRARY_MODULES, 'one unity file for each module, as in the build that is tested');

  const cache = readFileSync(join(build, 'CMakeCache.txt'), 'utf8');
  assert.deepEqual(cache.match(/^(SQLite3|CLI11|nghttp2|prometheus|httplib|yaml|pq)_\w+/gm), null);
  await t.test('the manual lists each package that it uses', { skip: !onDebian12 }, async () => {
    const folders = modules.map((name) => sourceFile(`src/${name}`));
    const used = await packagesUsed(cache, folders);
    assert.ok(used.includes('libhiredis-dev') && used.includes('libspdlog-dev'), used.join(' '));
    const listed = packagesOfTheManual();
    assert.deepEqual(
      used.filter((name) => !listed.includes(name)),
      [],
    );
  });

  const { command } = commands.find(({ file }) => file === join(project, 'main.cpp'));
  assert.doesNotMatch(command, / -W/);
  const { code, stderr } = await run(tool('sh'), ['-c', command], { cwd: build, timeoutMs: 300_000 });
  assert.equal(code, 0, stderr);
  assert.ok(existsSync(join(build, 'CMakeFiles/app.dir/main.cpp.o')));
});
