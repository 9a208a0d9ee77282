// Builds a page for meson: node bundle.js SOURCE OUT DEPFILE. SOURCE/main.ts, with all that it imports, becomes
// OUT/main.js; SOURCE/style.css becomes OUT/style.css; SOURCE/*.html and SOURCE/*.svg are copied.
import { buildSync } from "esbuild";
import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const [source, out, depfile] = process.argv.slice(2);
const { metafile } = buildSync({
  entryPoints: readdirSync(source)
    .filter((name) => /^(main\.ts|style\.css|.*\.html|.*\.svg)$/.test(name))
    .map((name) => join(source, name)),
  outdir: out,
  tsconfig: fileURLToPath(new URL("tsconfig.json", import.meta.url)),
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  format: "esm",
  target: "es2022",
  minify: true,
  metafile: true,
  logLevel: "warning",
});
const inputs = Object.keys(metafile.inputs).map((path) => path.replaceAll(" ", "\\ "));
writeFileSync(depfile, `${out}: ${inputs.join(" ")}\n`);
utimesSync(out, new Date(), new Date()); // Ninja judges the folder by its own time.
