// Bundles the console into the folder that the daemon serves, or into the folder given.

import { build } from "esbuild";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";

const folder = process.argv[2] ?? "../scheduler/interlock/api/console/static";

await build({
  entryPoints: { console: "src/main.tsx", layout: "src/graph/layout.ts", style: "src/styles/index.css" },
  outdir: folder,
  bundle: true,
  minify: true,
  lineLimit: 500,
  target: ["es2022", "chrome123", "firefox120", "safari17.5"],
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  legalComments: "none",
  banner: { js: "// Built from console/src. Third-party licences are in licences.txt." },
});

for (const name of ["index.html", "icon.svg"]) copyFileSync(`src/${name}`, `${folder}/${name}`);

const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
const licences = Object.entries(packages)
  .filter(([path, { dev }]) => path && !dev)
  .map(([path, { version }]) => {
    const text = readFileSync(`${path}/LICENSE`, "utf8").trim();
    return `== ${path.replace("node_modules/", "")} ${version} ==\n\n${text}\n`;
  });
writeFileSync(`${folder}/licences.txt`, licences.join("\n"));
