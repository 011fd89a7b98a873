// A temper model that uses nothing but temper.proto: independent normals, with a gradient.
"use strict";

const path = require("node:path");
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const PROTO = path.join(__dirname, "..", "..", "plugins", "protocol", "temper.proto");
const EVALUATE = 1;
const WANT_GRADIENT = 1;

const models = new Map();

function open({ id, options, params }) {
  const { mean = { number: 0 }, ...others } = options.entries;
  const [unknown] = Object.keys(others);
  if (unknown) {
    return { failure: { input: true, key: [unknown], message: `unknown key "${unknown}"; the model takes mean` } };
  }
  const centre = mean.number ?? mean.integer;
  if (centre === undefined) {
    return { failure: { input: true, key: ["mean"], message: "mean must be a number" } };
  }
  models.set(id, centre);
  return { spec: { params, gradient: true } }; // a likelihood of whatever [params] declares
}

function evaluate([, id, n, ...rest]) {
  const centre = models.get(id);
  const wants = rest.slice(0, n);
  const size = (rest.length - n) / n;
  const offsets = wants.map((_, i) => rest.slice(n + i * size, n + (i + 1) * size).map((x) => x - centre));
  const loglikes = offsets.map((point) => point.reduce((sum, z) => sum - (z * z) / 2, 0));
  const gradients = offsets.flatMap((point, i) => (wants[i] & WANT_GRADIENT ? point.map((z) => -z) : []));
  return { frame: { words: loglikes.concat(gradients) } };
}

function answer(request) {
  if (request.describe) return { description: { models: [{ name: "normals", help: "Independent unit normals." }] } };
  if (request.openModel) return open(request.openModel);
  if (request.frame?.words[0] === EVALUATE) return evaluate(request.frame.words);
  return { failure: { unsupported: true, message: "not offered" } };
}

function exchange(stream) {
  stream.on("data", (request) => {
    try {
      stream.write(answer(request));
    } catch (error) {
      stream.write({ failure: { message: error.stack } });
    }
  });
  stream.on("end", () => process.exit(0));
}

const definition = grpc.loadPackageDefinition(loader.loadSync(PROTO, { longs: Number, defaults: true }));
const server = new grpc.Server({ "grpc.max_receive_message_length": -1 });
server.addService(definition.temper.v1.Plugin.service, { exchange });
const socket = path.join(process.env.PLUGIN_UNIX_SOCKET_DIR, "socket");
server.bindAsync(`unix:${socket}`, grpc.ServerCredentials.createInsecure(), (error) => {
  if (error) throw error;
  console.log(`1|1|unix|${socket}|grpc`);
});
