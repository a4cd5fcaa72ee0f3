// @ts-check
// Lists what the package's entries export, and the types that those name, for api/typescript.txt.

import { join } from "node:path";

import ts from "typescript";

import { ROOT } from "./project.mjs";

const DIST = join(ROOT, "sdk-wasm/npm/dist");
const ENTRIES = { lanewire: join(DIST, "index.d.ts"), "lanewire/server": join(DIST, "server/index.d.ts") };

const program = ts.createProgram(Object.values(ENTRIES), { module: ts.ModuleKind.NodeNext, types: [] });
const [checker, printer] = [program.getTypeChecker(), ts.createPrinter({ removeComments: true })];
/** @type {Set<ts.Symbol>} */
const listed = new Set();

/** @param {ts.Node} node */
const print = (node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/\s+/g, " ");

/**
 * The parts of a declaration that may be added to.
 * @param {ts.Node} node
 * @returns {readonly ts.Node[]}
 */
function parts(node) {
  if (ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node)) {
    return [...(node.typeParameters ?? []), ...(node.heritageClauses ?? []), ...node.members];
  }
  const type = ts.isTypeAliasDeclaration(node) || ts.isVariableDeclaration(node) ? node.type : undefined;
  if (type && ts.isUnionTypeNode(type)) return type.types;
  return type && ts.isTypeLiteralNode(type) ? type.members : [node];
}

/** @param {ts.Node} node */
function follow(node) {
  const symbol = ts.isIdentifier(node) && ts.isTypeReferenceNode(node.parent) ? checker.getSymbolAtLocation(node) : undefined;
  if (symbol && !(symbol.flags & ts.SymbolFlags.TypeParameter)) list(symbol);
  node.forEachChild(follow);
}

/** @param {ts.Symbol} named */
function list(named) {
  const symbol = named.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(named) : named;
  if (listed.has(symbol)) return;
  listed.add(symbol);
  const own = (symbol.declarations ?? []).filter((node) => node.getSourceFile().fileName.startsWith(DIST));
  for (const part of own.flatMap(parts).filter((node) => print(node) !== "#private;")) {
    console.log(`${symbol.name}: ${print(part)}`);
    follow(part);
  }
}

for (const [entry, file] of Object.entries(ENTRIES)) {
  const source = program.getSourceFile(file);
  const module = source && checker.getSymbolAtLocation(source);
  if (!module) throw new Error(`${file} is not a module`);
  for (const symbol of checker.getExportsOfModule(module)) {
    console.log(`"${entry}" exports ${symbol.name}`);
    list(symbol);
  }
}
