"""The picture encoder's speed beside PyTorch, ONNX Runtime and OpenVINO, and both encoders'
accuracy against `transformers` in float32. It keeps what is dear to make in WORK.

    peers.py WORK PICTURES [prepare | accuracy | speed]...
"""
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import pivotdb

MODEL, SAMPLE, ROUNDS = "google/siglip2-base-patch16-224", 40, 11
TEXTS = ["cable clip", "a red sports car", "M3 x 12 socket head screw", "ein Stuhl aus Holz",
         "une théière bleue", "красная машина", "καρέκλα", "木製の椅子", "一架飞机", "자동차", "طائرة",
         "कुर्सी", "เก้าอี้ไม้", "a photo of a dog on a beach 🐕"]
SEVERAL = "pivotdb, 2 threads, 4 pictures"
work = Path(sys.argv[1])


def pictures():
    found = sorted(Path(sys.argv[2]).glob("**/*.[jp][pn]g"))
    return found[::max(len(found) // SAMPLE, 1)][:SAMPLE]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def load_transformers():
    import torch
    from transformers import AutoModel
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    return torch, AutoModel.from_pretrained(MODEL, dtype=torch.float32).eval()


def prepare():
    from transformers import AutoProcessor
    torch, model = load_transformers()
    processor = AutoProcessor.from_pretrained(MODEL)
    pixels = processor(images=[ImageOps.exif_transpose(Image.open(path)).convert("RGB")
                               for path in pictures()], return_tensors="pt")["pixel_values"]
    tokens = processor.tokenizer([text.lower() for text in TEXTS], padding="max_length",
                                 max_length=64, return_tensors="pt")["input_ids"]
    np.savez(work / "reference.npz", pixels=pixels,
             pictures=unit(model.vision_model(pixels).pooler_output.numpy()),
             texts=unit(model.text_model(tokens).pooler_output.numpy()))
    torch.onnx.export(model.vision_model, pixels[:1], work / "pictures.onnx",
                      input_names=["pixels"], output_names=["tokens", "vector"], dynamo=False)


def accuracy():
    reference = np.load(work / "reference.npz")
    (work / "plain.db").unlink(missing_ok=True)
    with pivotdb.open(work / "plain.db", model=MODEL, frame="none") as db:
        got = {"pictures": [db.describe(path).vectors("model")[0] for path in pictures()],
               "texts": [db.describe_text(text).vectors("model")[0] for text in TEXTS]}
    for kind, vectors in got.items():
        cosines = (np.array(vectors) * reference[kind]).sum(1)
        print(f"{len(vectors)} {kind}: cosine {cosines.mean():.4f}, at least {cosines.min():.4f}")


def peers(pixels):
    import onnxruntime
    import openvino
    torch, model = load_transformers()
    half, given = model.vision_model.bfloat16(), torch.from_numpy(pixels).bfloat16()
    yield f"PyTorch {torch.__version__}, bf16", lambda: half(given).pooler_output.float().numpy()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(work / "pictures.onnx", options)
    yield (f"ONNX Runtime {onnxruntime.__version__}, float32",
           lambda: session.run(["vector"], {"pixels": pixels})[0])
    compiled = openvino.compile_model(work / "pictures.onnx", "CPU", {"INFERENCE_NUM_THREADS": 1})
    precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    yield (f"OpenVINO {openvino.__version__.split('-')[0]}, {precision}",
           lambda: compiled(pixels)["vector"])


def speed():
    """pivotdb's time is that of a whole description, with its other descriptors. The peers start
    from a tensor. All take turns, so that a change in the machine's load meets them alike."""
    reference = np.load(work / "reference.npz")
    pixels, wanted = reference["pixels"][:1], reference["pictures"][0]
    picture = np.ascontiguousarray((pixels[0].transpose(1, 2, 0) * 127.5 + 128).astype(np.uint8))
    (work / "speed.db").unlink(missing_ok=True)
    db = pivotdb.open(work / "speed.db", model=MODEL, frame="none", descriptors="cld",
                      keep_sources=False)
    runs = {f"pivotdb, {count} thread{'s' * (count > 1)}":
            lambda count=count: db.describe(picture, threads=count).vectors("model")
            for count in (1, 2)}
    runs[SEVERAL] = lambda: db.describe([picture] * 4, threads=2).vectors("model")
    runs.update(peers(pixels))
    cosines = {name: unit(run())[0] @ wanted for name, run in runs.items()}
    times = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            start = time.perf_counter()
            run()
            times[name].append((time.perf_counter() - start) / (4 if name == SEVERAL else 1))
    own = statistics.median(times["pivotdb, 1 thread"])
    for name, each in times.items():
        median = statistics.median(each)
        print(f"{name:32} {median * 1e3:6.1f} ms {median / own:5.2f}x  cosine {cosines[name]:.4f}")


for step in sys.argv[3:] or ["prepare", "accuracy", "speed"]:
    {"prepare": prepare, "accuracy": accuracy, "speed": speed}[step]()
