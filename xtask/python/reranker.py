"""The cross-encoder on onnxruntime: a peer for its speed, and a reference for its scores.

    reranker.py MODEL_FOLDER WORK_FOLDER

The graph is built from the model's own weights, with the fused operators that onnxruntime's optimiser gives a BERT.
Each line of input is a JSON object, and gets one in reply:

    {"question": "...", "texts": ["..."]}  ->  {"scores": [...]}
    {"lengths": [tokens of each pair]}     ->  {"float32": seconds, "int8": seconds}
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import TypeAlias

import numpy
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from safetensors.numpy import load_file
from tokenizers import BertWordPieceTokenizer

FUSED = "com.microsoft"
Input: TypeAlias = str | numpy.ndarray


def build(folder: Path) -> onnx.ModelProto:
    config = json.loads((folder / "config.json").read_text())
    weights = {name.removeprefix("bert."): value for name, value in load_file(folder / "model.safetensors").items()}
    nodes: list[onnx.NodeProto] = []
    constants: list[TensorProto] = []

    def forked(kind: str, outputs: int, *inputs: Input, **attributes: object) -> list[str]:
        names = []
        for given in inputs:
            if not isinstance(given, str):
                constants.append(numpy_helper.from_array(numpy.asarray(given).copy(), f"constant{len(constants)}"))
                given = constants[-1].name
            names.append(given)
        results = [f"node{len(nodes)}.{number}" for number in range(outputs)]
        nodes.append(helper.make_node(kind, names, results, **attributes))
        return results

    def node(kind: str, *inputs: Input, **attributes: object) -> str:
        return forked(kind, 1, *inputs, **attributes)[0]

    def product(states: str, name: str) -> tuple[Input, Input]:
        return node("MatMul", states, weights[f"{name}.weight"].T), weights[f"{name}.bias"]

    def norm(name: str) -> tuple[Input, Input]:
        return weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    fused_norm = {"domain": FUSED, "epsilon": config["layer_norm_eps"]}

    def output(states: str, skipped: str, name: str) -> str:
        change, bias = product(states, f"{name}.dense")
        return node("SkipLayerNormalization", change, skipped, *norm(name), bias, **fused_norm)

    tables = [weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")]
    states, mask = forked(
        "EmbedLayerNormalization", 2, "tokens", "segments", *tables, *norm("embeddings"), "mask", **fused_norm
    )
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        joined = [numpy.concatenate([weights[f"{part}.{kind}"] for part in parts]).T for kind in ("weight", "bias")]
        attended = node("Attention", states, *joined, mask, domain=FUSED, num_heads=config["num_attention_heads"])
        states = output(attended, states, f"{layer}.attention.output")
        widened = node("BiasGelu", *product(states, f"{layer}.intermediate.dense"), domain=FUSED)
        states = output(widened, states, f"{layer}.output")
    first = node("Gather", states, numpy.int64(0), axis=1)
    logits = node("Add", *product(node("Tanh", node("Add", *product(first, "pooler.dense"))), "classifier"))
    names = ("tokens", "segments", "mask")
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT32, ["n", "t"]) for name in names]
    outputs = [helper.make_tensor_value_info(logits, TensorProto.FLOAT, ["n", 1])]
    sets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
    graph = helper.make_graph(nodes, "reranker", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=sets, ir_version=8)


def sessions(folder: Path, work: Path, threads: int) -> dict[str, onnxruntime.InferenceSession]:
    exact, small = work / "float32.onnx", work / "int8.onnx"
    if not small.exists():
        onnx.save(build(folder), exact)
        options = {"DefaultTensorType": TensorProto.FLOAT}
        quantize_dynamic(exact, small, ["MatMul", "Attention"], reduce_range=True, extra_options=options)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Or its idle threads would take the processor from whatever is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return {path.stem: onnxruntime.InferenceSession(path, options) for path in (exact, small)}


def run(session: onnxruntime.InferenceSession, pairs: list[tuple[list[int], list[int]]]) -> list[float]:
    """The logits of pairs that are each given as their tokens and segments, padded to the longest."""
    longest = max(len(tokens) for tokens, _ in pairs)
    rows: dict[str, list[list[int]]] = {"tokens": [], "segments": [], "mask": []}
    for tokens, segments in pairs:
        for name, row in zip(rows, (tokens, segments, [1] * len(tokens)), strict=True):
            rows[name].append(row + [0] * (longest - len(row)))
    logits = session.run(None, {name: numpy.array(row, numpy.int32) for name, row in rows.items()})[0]
    return [float(logit) for logit in logits[:, 0]]


def quickest(session: onnxruntime.InferenceSession, lengths: list[int]) -> float:
    """The time depends on the lengths alone. Pairs are tried one by one, and sorted into batches."""
    pairs = [([2000] * length, [0] * length) for length in sorted(lengths)]
    times = []
    for size in (1, 4, 32):
        start = time.perf_counter()
        for first in range(0, len(pairs), size):
            run(session, pairs[first : first + size])
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    folder, work = map(Path, sys.argv[1:])
    models = sessions(folder, work, min(8, len(os.sched_getaffinity(0))))
    tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"))
    for request in map(json.loads, sys.stdin):
        reply: dict[str, object]
        if "lengths" in request:
            reply = {name: quickest(session, request["lengths"]) for name, session in models.items()}
        else:
            pairs = [tokenizer.encode(request["question"], text) for text in request["texts"]]
            reply = {"scores": run(models["float32"], [(pair.ids, pair.type_ids) for pair in pairs])}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
