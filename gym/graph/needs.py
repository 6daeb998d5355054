"""The memory, time and disk that a step needs, and what would make it fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from socgym.audits.price import Computed, Price
from socgym.gym.graph.speeds import read_speeds
from socgym.gym.graph.steps import Load
from socgym.models.memory_needed import CUDA_ITSELF, bytes_for_vllm, bytes_to_play
from socgym.models.opening import kind_of, weights_of
from socgym.models.settings import BackendSettings
from socgym.models.sizes import BYTES, GB, Size, classifier_bytes, size_of
from socgym.models.source import Source
from socgym.trainers.memory_needed import bytes_on_disk, bytes_to_train
from socgym.trainers.settings import TrainSettings

_PYTHON_ITSELF = 1.5 * GB
_SECONDS_TO_START = {"local": 10, "vllm": 180}
_MOST_GPUS, _GPUS_A_NODE = 512, 8
_ADVISED_SHARE = 0.95
_PRODUCTS_IN_FEWER_BITS, _WIDTH_OF_THE_REST = 0.28, 280  # fitted to the two models of docs/speed.md


@dataclass(frozen=True)
class Needs:
    """None where a model's size, or the speed of a processor, is unknown."""

    gpus: int = 0
    gpu_memory_gb: float | None = 0
    """On each."""
    memory_gb: float | None = _PYTHON_ITSELF / GB
    """On each node."""
    hours: float | None = 0
    most_hours: float | None = 0
    """If no prompt were cached, and every reply reached its limit."""
    disk_gb: float | None = 0

    @property
    def gpu_hours(self) -> float | None:
        return 0 if not self.gpus else self.hours and self.hours * self.gpus


@dataclass(frozen=True)
class Node:
    gpus: int | None
    """None if the profile leaves that to the job."""
    half_type: str
    """The 16-bit type that its cards have."""


def _size(source: Source) -> Size | None:
    return size_of(source.of_its_size, source.backend.revision)


def unsized(load: Load) -> list[str]:
    """The models whose config cannot be read."""
    return [one.of_its_size for one in load.models if weights_of(one.model) and not _size(one)]


def needs_of(load: Load, price: Price) -> Needs:
    sources = [one for one in load.models if weights_of(one.model)]
    disk = 3 * 4 * (price.prompt_tokens + price.reply_tokens) / GB
    if not sources:
        unknown = None if price.calls else 0
        return Needs(hours=unknown, most_hours=unknown, disk_gb=disk)
    gpus = load.gpus * (load.train.nodes if load.train else 1)
    sized = [(source, size) for source in sources if (size := _size(source))]
    if len(sized) < len(sources):
        return Needs(gpus, None if gpus else 0, None, None, None, None)
    (source, size), train = sized[0], load.train
    on_a_device, offloaded = bytes_to_train(size, train, source.backend) if train else (_to_play(sized), 0)
    on_a_device += classifier_bytes(load.classifier) if load.classifier else 0
    ranks = train.gpus_per_node if train else 1
    # Weights pass through main memory on their way to a GPU, but ZeRO-3 shards them as they load.
    loading = max(BYTES[one.backend.dtype] * own.parameters for one, own in sized) / (
        gpus if train and train.zero == 3 and gpus else 1
    )
    memory = ranks * (_PYTHON_ITSELF + (loading if gpus else on_a_device)) + offloaded
    disk += bytes_on_disk(size, train, source.backend) / GB if train else 0
    hours, bound = (_hours(load, sized, tokens, gpus) for tokens in (price.likely, price.at_most))
    most = hours and bound and max(hours, bound)
    return Needs(gpus, (on_a_device + CUDA_ITSELF) / GB if gpus else 0, memory / GB, hours, most, disk)


def _to_play(sized: list[tuple[Source, Size]]) -> float:
    """Local models can take turns, and a vLLM stays."""
    served = [bytes_for_vllm(size, one.backend) for one, size in sized if kind_of(one.model)[0] == "vllm"]
    local = [bytes_to_play(size, one.backend) for one, size in sized if kind_of(one.model)[0] == "local"]
    return sum(served) + max(local, default=0)


def _hours(load: Load, sized: list[tuple[Source, Size]], tokens: Computed, gpus: int) -> float | None:
    if not (speeds := read_speeds(is_gpu=bool(gpus))):
        return None

    def seconds(source: Source, size: Size, read: float, written: float, trained: float = 0) -> float:
        in_playing, in_training = (_share_of_the_time(size, one, gpus) for one in (source.backend, load.train))
        a_weight = (read / speeds.reading + written / speeds.writing) * in_playing
        a_weight += trained / speeds.training / max(gpus, 1) * in_training
        return a_weight * size.used_by_a_token + _SECONDS_TO_START[kind_of(source.model)[0]]

    total = seconds(*sized[0], tokens.read, tokens.written, tokens.trained) if sized[0][0] is load.models[0] else 0
    if judges := [one for one in sized if one[0] is not load.models[0]]:
        total += seconds(*max(judges, key=lambda one: one[1].used_by_a_token), tokens.judge_read, tokens.judge_written)
    return total / 3600


def _share_of_the_time(size: Size, settings: BackendSettings | TrainSettings | None, gpus: int) -> float:
    """Of float32's, in which a processor was measured. A narrow model spends more of it outside the products."""
    if gpus or not (settings and (settings.cpu_int8 or settings.cpu_bfloat16)):
        return 1
    return min(_PRODUCTS_IN_FEWER_BITS + _WIDTH_OF_THE_REST / size.hidden, 1)


def why_it_cannot_start(load: Load, node: Node) -> str | None:
    if node.gpus and load.gpus > node.gpus:
        return f"uses {load.gpus} GPUs on a node, and gpus in the cluster profile gives it {node.gpus}"
    for source in (one for one in load.models if kind_of(one.model)[0] == "vllm" and not load.train):
        if (size := _size(source)) and size.heads % (parts := source.backend.vllm.tensor_parallel_size):
            return f"has a tensor_parallel_size of {parts}, which must divide the {size.heads} heads of {source.model}"
        if source.backend.dtype == "bfloat16" != node.half_type:
            return f"serves {source.model} in bfloat16, which vLLM refuses on these GPUs: set backend.dtype=float16"
    return None


def why_it_cannot_fit(load: Load, card_gb: float, node: Node) -> str | None:
    def needed(tried: Load) -> float:
        return needs_of(tried, Price()).gpu_memory_gb or 0

    if needed(load) <= card_gb:
        return None
    fitting = (
        settings
        for settings, tried in _alternatives(load, node.gpus or _GPUS_A_NODE, node.half_type)
        if needed(tried) <= _ADVISED_SHARE * card_gb and not why_it_cannot_start(tried, node)
    )
    of_a_judge = " or judge, or split a vllm: judge by judge.models.verifier.backend.vllm.tensor_parallel_size"
    smaller = "Use a smaller model" + of_a_judge * bool(load.models[1:])
    advice = f"It would fit with {found}" if (found := next(fitting, None)) else smaller
    return f"needs about {needed(load):,.0f} GB on each GPU, and has {card_gb:g}. {advice}"


def _alternatives(load: Load, gpus_a_node: int, half_type: str) -> Iterator[tuple[str, Load]]:
    """The smallest changes first."""
    halved = [
        one.model_copy(update={"backend": one.backend.model_copy(update={"dtype": half_type})}) for one in load.models
    ]
    keys = f"backend.dtype={half_type} " * any(one.backend.dtype == "float32" for one in load.models)
    yield keys.strip(), replace(load, models=halved)
    if load.train and load.gpus * load.train.nodes > 1 and load.train.optimizer == "trl":
        yield f"{keys}train.zero=3", Load(halved, load.train.model_copy(update={"zero": 3}))
    for count in (2**power for power in range(1, _MOST_GPUS.bit_length())):
        if load.train:
            train: TrainSettings = load.train
            nodes, each = -(-count // gpus_a_node), min(count, gpus_a_node)
            spread = {"zero": 3, "optimizer": "trl", "nodes": nodes, "gpus_per_node": each}
            spread["batch_size"] = -(-train.batch_size // (nodes * each)) * nodes * each
            said = " ".join(f"train.{key}={value}" for key, value in spread.items() if value != getattr(train, key))
            yield keys + said, Load(halved, train.model_copy(update=spread))
        elif count <= gpus_a_node:
            first = halved[0]
            backend = first.backend.model_copy(
                update={"vllm": first.backend.vllm.model_copy(update={"tensor_parallel_size": count})}
            )
            served = first.model_copy(update={"model": f"vllm:{weights_of(first.model)}", "backend": backend})
            named = f"model={served.model} " * (served.model != first.model)
            yield f"{keys}{named}backend.vllm.tensor_parallel_size={count}", replace(load, models=[served, *halved[1:]])
