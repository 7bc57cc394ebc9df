"""Downloads or exports the large models into a folder, each as NAME.onnx with inputs in NAME.npz.

It needs the packages in requirements.txt. A model that is already in the folder is left alone.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from .inputs import Inputs, photograph, seeded_inputs

MINILM = "Xenova/all-MiniLM-L6-v2"
PIPER = ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
PIPER_RATE, WHISPER_RATE = 22050, 16000
SENTENCES = [
    "The ferry leaves the harbour at seven, calls at both islands, and is back before dark unless "
    "the wind turns to the north, in which case the passengers spend the night at the inn.",
    "When does the boat come back?",
]
PHONEMES = "ðə fˈɛɹi lˈiːvz æt sˈɛvən."


def imagenet_photograph(name: str) -> np.ndarray:
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return np.asarray((photograph(name, 224, 224) - mean) / deviation, np.float32)


def export(network: Any, image: np.ndarray, path: Path) -> Inputs:
    import torch

    torch.onnx.export(
        network.eval(),
        (torch.from_numpy(image),),
        path,
        input_names=["image"],
        output_names=["logits"],
        opset_version=17,
        dynamo=False,
    )
    return {"image": image}


def resnet(depth: int, path: Path) -> Inputs:
    import timm

    network = timm.create_model(f"resnet{depth}.a1_in1k", pretrained=True)
    return export(network, imagenet_photograph("chelsea"), path)


def resnet18_qdq(path: Path) -> Inputs:
    from onnxruntime.quantization import QuantFormat, quantize_static

    class Photographs:
        names = iter(["astronaut", "chelsea", "coffee", "rocket"])

        def get_next(self) -> Inputs | None:
            name = next(self.names, None)
            return {"image": imagenet_photograph(name)} if name else None

    with tempfile.TemporaryDirectory() as folder:
        float_model = Path(folder) / "resnet18.onnx"
        inputs = resnet(18, float_model)
        quantize_static(
            float_model, path, Photographs(), quant_format=QuantFormat.QDQ, per_channel=True
        )
    return inputs


def vit(path: Path) -> Inputs:
    from transformers import ViTForImageClassification

    network = ViTForImageClassification.from_pretrained(
        "google/vit-base-patch16-224", attn_implementation="eager"
    )
    return export(network, photograph("chelsea", 224, 224) * 2 - 1, path)


def minilm(file: str, path: Path) -> Inputs:
    """The shorter sentence is padded, so the attention mask matters."""
    from tokenizers import Tokenizer

    shutil.copyfile(hf_hub_download(MINILM, file), path)
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.enable_padding()
    encodings = tokenizer.encode_batch(SENTENCES)
    return {
        "input_ids": np.array([each.ids for each in encodings], np.int64),
        "attention_mask": np.array([each.attention_mask for each in encodings], np.int64),
        "token_type_ids": np.array([each.type_ids for each in encodings], np.int64),
    }


def piper_inputs() -> Inputs:
    """Both noise scales are 0. Otherwise no two runs would agree, even on the output's length."""
    settings = Path(hf_hub_download(PIPER[0], PIPER[1] + ".json"))
    ids_of = json.loads(settings.read_text())["phoneme_id_map"]
    ids = [ids_of[symbol][0] for symbol in "_".join(f"^{PHONEMES}$")]
    return {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)], np.int64),
        "scales": np.array([0, 1, 0], np.float32),
    }


def piper(path: Path) -> Inputs:
    shutil.copyfile(hf_hub_download(*PIPER), path)
    return piper_inputs()


def whisper_encoder(path: Path) -> Inputs:
    """It listens to what Piper says."""
    from scipy.signal import resample_poly
    from transformers import WhisperFeatureExtractor

    shutil.copyfile(hf_hub_download("Xenova/whisper-tiny", "onnx/encoder_model.onnx"), path)
    (speech,) = onnxruntime.InferenceSession(hf_hub_download(*PIPER)).run(None, piper_inputs())
    samples = resample_poly(speech.ravel(), WHISPER_RATE, PIPER_RATE)
    features = WhisperFeatureExtractor()(samples, sampling_rate=WHISPER_RATE, return_tensors="np")
    return {"input_features": features["input_features"]}


def copy_of(source: Path, path: Path) -> Inputs:
    shutil.copyfile(source, path)
    return seeded_inputs(path)


# Each function writes its model to a path, and returns the model's inputs.
MODELS: dict[str, Callable[[Path], Inputs]] = {
    "minilm": partial(minilm, "onnx/model.onnx"),
    "minilm_quantized": partial(minilm, "onnx/model_quantized.onnx"),
    "resnet50": partial(resnet, 50),
    "resnet18_qdq": resnet18_qdq,
    "piper": piper,
    "whisper_encoder": whisper_encoder,
    "vit": vit,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--add", type=Path, help="also copy every ONNX model under this folder")
    arguments = parser.parse_args()
    models = dict(MODELS)
    if arguments.add:
        models |= {path.stem: partial(copy_of, path) for path in arguments.add.rglob("*.onnx")}
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, write in models.items():
        inputs_file = arguments.folder / f"{name}.npz"
        if not inputs_file.exists():
            inputs: dict[str, Any] = write(arguments.folder / f"{name}.onnx")
            np.savez(inputs_file, **inputs)
        print(name, flush=True)


if __name__ == "__main__":
    main()
