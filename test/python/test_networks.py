"""ONNX models equal ONNX's reference evaluator, within the predicted error."""

# ruff: noqa: ANN401

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import ringsmith as rs
from bench import networks
from harness import Command
from ringsmith._api.networks.importing import Network
from ringsmith._base import progress
from ringsmith._he.passes import pipeline

EXPORTED = Path(__file__).parent / "exported"
DEEP = rs.CKKS(256, bits=[60] + [45] * 60, special_bits=[60] * 16)
SHALLOW = rs.CKKS(128, bits=[60] + [40] * 3, special_bits=[60])


class Graph:
    """A chain of nodes. An operand is a name or a constant, and the first is the last result."""

    def __init__(self, *shape: Any, seed: int = 0, opset: int = 20) -> None:
        self.input_shape, self.opset, self.last = shape, opset, "x"
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.random = np.random.default_rng(seed)

    def weights(self, *shape: int) -> Any:
        return self.random.normal(size=shape) / np.sqrt(np.prod(shape[1:]))

    def add(self, operator: str, *operands: Any, first: str = "", **attributes: Any) -> "Graph":
        names = [first or self.last, *map(self._name, operands)]
        self.last = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [self.last], self.last, **attributes))
        return self

    def _name(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        self.constants.append(numpy_helper.from_array(np.array(operand), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def model(self) -> Any:
        x = helper.make_tensor_value_info("x", onnx.TensorProto.DOUBLE, self.input_shape)
        y = helper.make_tensor_value_info(self.last, onnx.TensorProto.DOUBLE, [])
        graph = helper.make_graph(self.nodes, "g", [x], [y], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)])

    def reference(self, x: Any) -> Any:
        return ReferenceEvaluator(self.model()).run(None, {"x": x})[0]  # type: ignore[index]

    def samples(self) -> Any:
        return np.random.default_rng(1).uniform(-1, 1, (20, *self.input_shape))

    def saved(self, folder: Path) -> Path:
        (path := folder / "model.onnx").write_bytes(self.model().SerializeToString())
        return path


def check(graph: Graph, folder: Path, within: float = 1e-3) -> None:
    samples = graph.samples()
    network, expected = Network(graph.saved(folder), samples, 0.25), graph.reference(samples[0])
    report = rs.simulate(network, network.types(DEEP), samples[0])
    assert report.results[0].shape == expected.shape
    np.testing.assert_allclose(report.results[0], expected, rtol=1e-5, atol=1e-6)
    assert report.errors[0] < within * max(1, np.abs(expected).max())


def random_layer(graph: Graph, choose: random.Random, shape: tuple[int, ...]) -> None:
    channels, before = shape[1], graph.last
    window: dict[str, Any] = {
        "kernel_shape": [min(choose.randint(1, 3), extent) for extent in shape[2:]],
        "strides": [choose.randint(1, 2) for _ in shape[2:]],
    }
    window["pads"] = [choose.randrange(taps) for taps in window["kernel_shape"] * 2]
    group = choose.choice([1, channels])
    filters = graph.weights(
        group * choose.randint(1, 3), channels // group, *window["kernel_shape"]
    )
    statistics = graph.random.uniform(0.5, 1.5, (4, channels))
    layers: list[Callable[[], Graph]] = [
        *[lambda: graph.add("Conv", filters, graph.weights(len(filters)), group=group, **window)]
        * 3,
        lambda: graph.add("AveragePool", count_include_pad=choose.randrange(2), **window),
        lambda: graph.add("BatchNormalization", *statistics),
        lambda: graph.add(choose.choice(["Sigmoid", "Tanh", "Gelu"])),
        lambda: graph.add("Sigmoid").add("Mul", before),
        lambda: graph.add("Mul", before).add("Add", before),
        lambda: graph.add("Tanh").add("Concat", before, axis=choose.choice([1, -1])),
        lambda: graph.add("Pad", [0, 1, 1, 0, 0, 0, 0, 2], 0.5),
        lambda: graph.add("Slice", [-1, 0], [-99, 99], [2, 3], [-1, 2]),
        lambda: graph.add("Transpose", perm=[0, 2, 3, 1]),
        lambda: graph.add("ReduceMean", [choose.choice([1, -1])]),
        lambda: graph.add("MatMul", graph.weights(shape[-1], 3)),
    ]
    choose.choice(layers)()


@pytest.mark.parametrize("seed", range(16))
def test_a_random_graph(seed: int, tmp_path: Path) -> None:
    choose = random.Random(seed)
    graph = Graph(choose.randint(1, 2), choose.randint(1, 3), 6, choose.randint(4, 8), seed=seed)
    x = graph.samples()[0]
    shape = x.shape
    for _ in range(4):
        random_layer(graph, choose, shape)
        shape = graph.reference(x).shape
    features = graph.weights(3, int(np.prod(shape[1:])))
    check(graph.add("Flatten").add("Gemm", features, [1.0, 2, 3], transB=1, alpha=0.5), tmp_path)


@pytest.mark.parametrize(
    ("operator", "attributes"),
    [
        ("MaxPool", {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}),
        ("MaxPool", {"kernel_shape": [1, 3], "pads": [0, 1, 0, 1], "strides": [1, 2]}),
        ("AveragePool", {"kernel_shape": [2, 3], "strides": [2, 2], "auto_pad": "SAME_UPPER"}),
        ("AveragePool", {"kernel_shape": [2, 2], "dilations": [2, 1]}),
        ("GlobalAveragePool", {}),
        ("Relu", {}),
        ("Gelu", {"approximate": "tanh"}),
    ],
)
def test_an_operator(operator: str, attributes: dict[str, Any], tmp_path: Path) -> None:
    check(Graph(1, 2, 5, 5).add(operator, **attributes), tmp_path, within=0.01)


@pytest.mark.parametrize("path", sorted(EXPORTED.glob("*.onnx")), ids=lambda path: path.stem)
def test_what_pytorch_exports(path: Path) -> None:
    with np.load(EXPORTED / f"{path.name.partition('.')[0]}.npz") as given:
        inputs, expected = given["inputs"], given["output"]
    network = Network(path, inputs, 0.25)
    report = rs.simulate(network, network.types(DEEP), inputs[0])
    np.testing.assert_allclose(report.results[0], expected, atol=1e-6)
    assert report.errors[0] < 1e-3


def test_what_older_exporters_write(tmp_path: Path) -> None:
    """A shape is computed from the input's, and Gelu is spelt out."""
    graph = Graph(2, 2, 9, opset=13)
    graph.add("Conv", graph.weights(3, 2, 2), dilations=[3], auto_pad="SAME_LOWER")
    graph.add("Shape").add("Gather", 0).add("Unsqueeze", [0]).add("Concat", [-1], axis=0)
    flat = graph.add("Reshape", graph.last, first="v0").last
    graph.add("Div", 2**0.5).add("Erf").add("Add", 1.0).add("Mul", flat).add("Mul", 0.5)
    check(graph.add("ReduceMean", axes=[0], keepdims=0), tmp_path)


@pytest.mark.parametrize(
    ("opset", "sizes", "attributes"),
    [(11, [], {"split": [3, 1, 1]}), (13, [[2, 2, 1]], {}), (18, [], {"num_outputs": 3})],
)
def test_parts_and_copies(opset: int, sizes: Any, attributes: Any, tmp_path: Path) -> None:
    graph = Graph(2, 5, opset=opset).add("Split", *sizes, axis=-1, **attributes)
    graph.nodes[0].output.extend(["second", "third"])
    graph.add("Mul", "third").add("Concat", "second", axis=1).add("Expand", [2, 1, 1])
    check(graph.add("Tile", [1, 2, 1]).add("Cast", to=onnx.TensorProto.DOUBLE), tmp_path)


def small_network() -> Graph:
    graph = Graph(1, 1, 6, 6)
    graph.add("Conv", graph.weights(2, 1, 3, 3), strides=[2, 2], pads=[1] * 4).add("Pow", 2.0)
    return graph.add("Flatten").add("Gemm", graph.weights(3, 18), transB=1)


def test_an_encrypted_network_is_within_its_error(tmp_path: Path) -> None:
    graph = small_network()
    path, samples = graph.saved(tmp_path), graph.samples()[:, 0]
    program: Any = rs.compile(path, samples=samples, context=SHALLOW, target="emulator")
    client = program.context.client(insecure=True)
    x = client.encrypt(samples[0], program.inputs[0])
    y = program(x, keys=client.evaluation_keys(program))
    assert y.type.error < 1e-5
    expected = graph.reference(samples[:1])
    np.testing.assert_allclose(client.decrypt(y), expected, rtol=0, atol=y.type.error)
    assert program.description["lines"][0]["line"] == "model.onnx:2"


def test_a_results_error_covers_the_approximations(tmp_path: Path) -> None:
    graph, context = relu_layers(1), rs.CKKS(64, bits=[60] + [40] * 9, special_bits=[60] * 3)
    path, samples = graph.saved(tmp_path), graph.samples()
    program: Any = rs.compile(path, samples=samples, error=0.1, context=context, target="emulator")
    client = context.client(insecure=True)
    keys, (kind,) = client.evaluation_keys(program), program.inputs
    found = [client.decrypt(program(client.encrypt(x, kind), keys=keys)) for x in samples * 0.9]
    error = np.abs(np.array(found) - list(map(graph.reference, samples * 0.9))).max()
    assert error < program.results[0].error < 5 * error


def relu_layers(count: int) -> Graph:
    graph = Graph(1, 4)
    for _ in range(count):
        graph.add("MatMul", 1.5 * np.linalg.qr(graph.weights(4, 4))[0]).add("Add", [0.5] * 4)
        graph.add("Relu")
    return graph.add("MatMul", graph.weights(4, 4))


@pytest.mark.parametrize(
    ("levels", "matrices", "bootstraps"), [(13, [13, 1, 1], 2), (17, [17, 9, 1, 9, 1, 1], 2)]
)
def test_layers_between_relus_run_on_the_lowest_levels(
    levels: int, matrices: list[int], bootstraps: int, tmp_path: Path
) -> None:
    graph, context = relu_layers(len(matrices) - 1), rs.CKKS.bootstrappable(1024, levels, slots=4)
    network = Network(graph.saved(tmp_path), samples := graph.samples(), 0.5)
    nodes = pipeline.planned(network.recording(context)).circuit.nodes
    limbs = [node.type.limbs for node in nodes if node.operation == "matrix"]
    assert limbs == [context.ciphertext(levels=each).limbs for each in matrices]
    assert sum(node.operation == "bootstrap" for node in nodes) == bootstraps
    report = rs.simulate(network, network.types(context), samples[0])
    np.testing.assert_allclose(report.results[0], graph.reference(samples[0]), atol=1e-9)
    assert report.errors[0] < 0.1


def test_the_error_decides_between_the_relus(tmp_path: Path) -> None:
    graph = Graph(100).add("Relu")
    for error, levels in ((None, 13), (0.01, 9), (0.003, 13)):
        network = Network(graph.saved(tmp_path), graph.samples(), 0.5, error)
        (y,) = pipeline.planned(network.recording(DEEP)).circuit.results
        assert len(DEEP.moduli) - y.type.limbs in range(levels - 1, levels + 1)
    with pytest.raises(rs.CompileError, match="changes an output by up to"):
        rs.compile(graph.saved(tmp_path), samples=graph.samples(), error=1e-6)
    with pytest.raises(rs.ParameterError, match="positive number"):
        rs.compile(graph.saved(tmp_path), samples=graph.samples(), error=0)


def test_a_value_that_errors_push_out_of_its_interval(tmp_path: Path) -> None:
    """The difference is nearly zero, but for the first polynomial's error."""
    graph = Graph(4).add("Mul", 0.01).add("Concat", "x", axis=0).add("Tanh")
    graph.add("Sub", "v1").add("Slice", [0], [4]).add("Mul", 1e7).add("Tanh")
    with pytest.raises(rs.CompileError, match="until an output is lost"):
        rs.compile(graph.saved(tmp_path), samples=graph.samples())


def test_the_margin_widens_the_intervals(tmp_path: Path) -> None:
    path, samples = Graph(2).add("Neg").saved(tmp_path), [[0, 1], [2, 4]]
    assert Network(path, samples, 0.5).types(SHALLOW)[0].interval == (-1, 5)
    with pytest.raises(rs.ParameterError, match="margin"):
        rs.compile(path, samples=samples, margin=-1)


def test_only_a_deep_network_gets_bootstraps(tmp_path: Path) -> None:
    graph = small_network()
    context = Network(graph.saved(tmp_path), graph.samples(), 0.25).proposed_context()
    assert (context.n <= 16384, context.security, len(context.moduli)) == (True, 128, 4)
    graph = relu_layers(1)
    context = Network(graph.saved(tmp_path), graph.samples(), 0.25, 0.1).proposed_context()
    assert (context.n, context.scale, max(context.moduli) < 2**30) == (16384, 2**30, True)
    graph = relu_layers(6)
    context = Network(graph.saved(tmp_path), graph.samples(), 0.25).proposed_context()
    assert context == rs.CKKS.bootstrappable(n=65536, levels=17, scale=2**30, slots=4)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (Graph(3).add("Neg").add("Softmax"), "model.onnx:2: the Softmax node v1: this operator"),
        (Graph("batch", 3).add("Relu"), r"input x has the dynamic shape \['batch', 3\]"),
        (Graph(3).add("Div", "x"), "Div node v0: its operand x must be a constant"),
        (Graph(3).add("MatMul", np.ones((4, 2))), "model.onnx:1: the MatMul node v0: .*mismatch"),
        (Graph(1, 2, 4).add("Conv", np.ones((1, 3, 2))), "do not fit 2 channels"),
        (Graph(3, opset=9).add("Relu"), "opset is 9"),
        (Graph(3).add("Shape"), "depends on no input"),
    ],
)
def test_a_model_that_cannot_be_compiled(graph: Graph, message: str, tmp_path: Path) -> None:
    with pytest.raises(rs.CompileError, match=message):
        rs.compile(graph.saved(tmp_path), samples=np.zeros((1, 3)))


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (None, "needs samples"),
        (np.zeros((5, 4)), r"shape \(5, 4\), but the model takes \(1, 3\)"),
        (np.zeros((0, 3)), "shape"),
        ([[np.nan] * 3], "must be finite"),
        ([["a"] * 3], "real numbers"),
        (__file__, "is not a .npy file, such as numpy.save writes"),
        (["a.npy", "b.npy"], "for each of the model's inputs, of which it has 1"),
    ],
)
def test_wrong_samples(samples: Any, message: str, tmp_path: Path) -> None:
    with pytest.raises(rs.Error, match=message):
        rs.compile(Graph(1, 3).add("Relu").saved(tmp_path), samples=samples)


def test_a_damaged_file(tmp_path: Path) -> None:
    path = small_network().saved(tmp_path)
    whole = path.read_bytes()
    for data in (b"", b"not a model", whole[: len(whole) // 2], whole.replace(b"v1", b"v7", 1)):
        path.write_bytes(data)
        with pytest.raises(rs.FileError, match="is not a whole ONNX model"):
            rs.compile(path, samples=np.zeros((1, 1, 6, 6)))


def test_external_data_stays_in_the_models_folder(tmp_path: Path) -> None:
    (folder := tmp_path / "model").mkdir()
    for place in (folder, tmp_path):
        np.array([2.0, 3.0]).tofile(place / "weights")
    (folder / "link").symlink_to(tmp_path / "weights")
    (folder / "up").symlink_to(tmp_path)

    def network(location: str) -> Network:
        graph = Graph(2).add("Mul", [0.0, 0.0])
        onnx.external_data_helper.set_external_data(graph.constants[0], location)
        graph.constants[0].ClearField("raw_data")
        return Network(graph.saved(folder), [[0, 1]], 0)

    inside = network("weights")
    assert rs.simulate(inside, inside.types(SHALLOW), [1, 1]).results[0].tolist() == [2, 3]
    for location in ("../weights", str(tmp_path / "weights"), "link", "up/weights"):
        with pytest.raises(rs.FileError, match="is not a whole ONNX model"):
            network(location)


def test_long_work_shows_its_progress(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 1e-9)
    monkeypatch.setattr(progress, "_STAGE_SECONDS", 0.01)
    graph = Graph(2).add("ReduceSum")
    program: Any = rs.compile(
        graph.saved(tmp_path), samples=graph.samples(), context=SHALLOW, target="emulator"
    )
    SHALLOW.client(insecure=True).evaluation_keys(program)
    said = capsys.readouterr().err
    for words in ("20 of 20 samples", "1 of 1 nodes", "the kernels of model", "1 of 1 keys"):
        assert words in said


def test_the_benchmark_compares_classes(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    graph = Graph(1, 4).add("Add", [0.5, 0, 0, -0.5])
    np.save(inputs := tmp_path / "inputs.npy", graph.samples())
    arguments = [str(graph.saved(tmp_path)), str(inputs), "--target=emulator", "--count=3"]
    assert networks.main([*arguments, "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert row["same_class"] == "3 of 3"
    assert float(row["max_error"]) < 1e-5


def test_the_command_line_takes_samples(ringsmith: Command) -> None:
    graph = Graph(4).add("Add", [1.0, 2, 3, 4])
    graph.saved(Path())
    np.save("samples.npy", graph.samples())
    line = "compile model.onnx --target emulator -o model.rsk"
    assert "needs samples" in ringsmith(line).refused()
    ringsmith(f"{line} --samples samples.npy --margin 1").succeeded()
    assert "tensor((4,)" in ringsmith("inspect model.rsk").succeeded()
    assert rs.load("model.rsk").inputs[0].interval[1] > 1.9  # type: ignore[attr-defined]
