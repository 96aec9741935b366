"""The sentence encoder against sentence-transformers itself, and what it keeps."""

import json
import logging
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

import reprlab
from reprlab.models.baselines import sentence_encoder
from reprlab.nn import hub
from reprlab.nn.onnx_encoder import OnnxEncoder
from tests.models import outside
from tests.models.support import randomized, text_corpus, themed_corpus

TEXTS = ["apple", "", "big red hammer", "old pear", "zebra " * 7]


@pytest.fixture(scope="module")
def dressed(tmp_path_factory):
    """An encoder with its own pooling, a dense layer and a default prompt."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    torch.manual_seed(0)
    modules = [Transformer(outside.encoder_folder()), Pooling(8, "max"), Dense(8, 5)]
    peer = SentenceTransformer(
        modules=modules, prompts={"q": "cheap "}, default_prompt_name="q", device="cpu"
    )
    folder = tmp_path_factory.mktemp("dressed")
    peer.save(str(folder), create_model_card=False)
    return peer, folder


def fit(folder, **options):
    return reprlab.fit(
        "sentence_encoder", text_corpus(TEXTS), encoder=folder, **{"runtime": "torch"} | options
    )


def test_pooling_dense_layers_and_prompts_are_the_models_own(dressed):
    peer, folder = dressed
    np.testing.assert_allclose(
        fit(folder).encode(TEXTS), peer.encode(TEXTS, normalize_embeddings=True), atol=1e-5
    )
    bare = peer.encode(TEXTS, prompt="", normalize_embeddings=True)
    np.testing.assert_allclose(fit(folder, prompt="").encode(TEXTS), bare, atol=1e-5)


def test_a_model_of_the_first_release_keeps_its_plain_mean(dressed, tmp_path):
    fit(dressed[1]).save(tmp_path / "old")
    header = json.loads((tmp_path / "old/model.json").read_text())
    header["options"] = {
        "encoder": header["options"]["encoder"],
        "revision": None,
        "pooling": "mean",
        "max_tokens": 256,
    }
    header["facts"] = {"revision": None, "requirements": ["transformers"]}
    (tmp_path / "old/model.json").write_text(json.dumps(header))
    expected = fit(outside.encoder_folder()).encode(TEXTS)
    np.testing.assert_allclose(reprlab.load(tmp_path / "old").encode(TEXTS), expected, atol=1e-6)


def test_an_encoder_decoder_gives_its_encoders_states(tmp_path):
    import transformers

    config = transformers.T5Config(vocab_size=40, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    transformers.T5Model(config).save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(outside.encoder_folder())
    tokenizer.save_pretrained(tmp_path)
    ids = tokenizer(["old pear"], return_tensors="pt")["input_ids"]
    states = transformers.T5EncoderModel.from_pretrained(tmp_path)(ids).last_hidden_state.mean(1).detach()
    np.testing.assert_allclose(fit(tmp_path).encode(["old pear"]), states / states.norm(), atol=1e-5)


def test_a_pickled_layer_is_refused(dressed, tmp_path):
    folder = shutil.copytree(dressed[1], tmp_path / "copy")
    next(folder.glob("*Dense")).joinpath("model.safetensors").rename(
        next(folder.glob("*Dense")) / "pytorch_model.bin"
    )
    with pytest.raises(reprlab.InputError, match="pickle"):
        fit(folder)


def test_long_texts_are_read_whole_unless_they_are_cut_aloud(caplog):
    folder, halves = outside.encoder_folder(), ["apple pear plum lemon ", "zebra tiger otter camel"]
    with caplog.at_level(logging.WARNING):
        cut = fit(folder, max_tokens=6, long_texts="cut")
    assert "20.0% of the training texts" in caplog.text
    np.testing.assert_array_equal(cut.encode(["".join(halves)]), cut.encode(halves[:1]))
    mean = cut.encode(halves).mean(axis=0)
    chunked = fit(folder, max_tokens=6)
    np.testing.assert_allclose(chunked.encode(["".join(halves)])[0], mean / np.linalg.norm(mean), atol=1e-6)
    assert chunked.metadata["cut_share"] == 0


def test_the_windows_of_a_very_long_text_are_bounded_and_reach_its_end(tmp_path):
    ends = ["apple pear plum lemon ", "zebra tiger otter camel"]
    model, text = fit(outside.encoder_folder(), max_tokens=6, max_windows=2), ("drill " * 40).join(ends)
    np.testing.assert_allclose(model.encode(text), model.encode("".join(ends)), atol=1e-6)
    model.save(tmp_path / "old")
    header = json.loads((tmp_path / "old/model.json").read_text())
    del header["options"]["max_windows"]  # as a model was saved before there was a bound
    (tmp_path / "old/model.json").write_text(json.dumps(header))
    assert reprlab.load(tmp_path / "old").options.max_windows is None


def test_each_text_is_encoded_once_per_workspace_and_alike_in_any_company(tmp_path, monkeypatch):
    monkeypatch.setenv("REPRLAB_VECTORS", str(tmp_path))
    corpus, seen, encode = themed_corpus(), [], OnnxEncoder.encode
    monkeypatch.setattr(
        OnnxEncoder, "encode", lambda self, texts, *a: seen.extend(texts) or encode(self, texts, *a)
    )
    view = {"model": "sentence_encoder", "encoder": outside.encoder_folder()}
    model = reprlab.fit("sentence_encoder", corpus, encoder=view["encoder"])
    for each in (model, reprlab.fit("fusion", corpus, views=[view, "tfidf"])):
        reprlab.evaluate(each, corpus, skip=["search", "few_labels"])
    assert sorted(seen) == sorted({"", *(text for split in corpus.splits.values() for text in split.texts)})
    np.testing.assert_array_equal(model.encode_split(corpus.test)[3:4], model.encode(corpus.test.texts[3]))


def test_the_commit_is_recorded_and_the_language_chooses_the_encoder(tmp_path, monkeypatch):
    """With a hub cache that is laid out by hand, and no network."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    for name, commit in ((hub.DEFAULT_ENCODER, "a" * 40), (hub.MULTILINGUAL_ENCODER, "b" * 40)):
        home = tmp_path / f"models--{name.replace('/', '--')}"
        shutil.copytree(outside.encoder_folder(), home / "snapshots" / commit)
        (home / "snapshots" / commit / "vocab.txt").write_text("\n".join(outside.WORDS))
        (home / "refs").mkdir()
        (home / "refs/main").write_text(commit)
    assert reprlab.fit("sentence_encoder", themed_corpus()).metadata["revision"] == "a" * 40
    for texts in (["Der Apfel ist rot, big"], ["机器学习很有趣"], ["இயந்திர கற்றல் மிகவும் நல்லது"]):
        assert sentence_encoder.choose_encoder(texts) == hub.MULTILINGUAL_ENCODER
    with pytest.raises(reprlab.InputError, match="cannot be fetched"):
        fit("nobody/nothing")


@pytest.fixture(scope="module", params=["bert", "modernbert"])
def network(request, tmp_path_factory):
    """A folder with weights so large that a wrong rotation, window or activation would show."""
    import transformers

    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 48}
    marks = dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"), 0)
    more = (
        marks | {"local_attention": 4, "max_position_embeddings": 64} if request.param == "modernbert" else {}
    )
    config = transformers.AutoConfig.for_model(request.param, vocab_size=40, **sizes, **more)
    folder = tmp_path_factory.mktemp(request.param)
    randomized(transformers.AutoModel.from_config(config), 0.25).float().save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(outside.encoder_folder()).save_pretrained(folder)
    return folder


def test_onnx_gives_the_vectors_of_torch_and_int8_nearly(network):
    expected = fit(network, max_tokens=8).encode(TEXTS)
    np.testing.assert_allclose(fit(network, runtime="onnx", max_tokens=8).encode(TEXTS), expected, atol=1e-5)
    rounded = fit(network, runtime="auto", device="cpu", max_tokens=8)
    assert rounded.runtime == "onnx_int8" and 0 < np.abs(rounded.encode(TEXTS) - expected).max() < 0.05


@pytest.mark.parametrize("runtime", ["onnx_int8", "onnx"])
def test_a_vector_depends_neither_on_its_batch_nor_on_the_threads(network, runtime, monkeypatch):
    model, texts = fit(network, runtime=runtime), themed_corpus().train.texts
    alone = np.concatenate([model.encode(text) for text in texts])
    monkeypatch.setenv("REPRLAB_ENCODER_THREADS", "3")
    np.testing.assert_array_equal(model.encode(texts), alone)


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
def test_an_encoder_that_lacks_weights_is_refused(network, runtime, tmp_path):
    file = shutil.copytree(network, tmp_path / "copy") / "model.safetensors"
    save_file({key: value for key, value in load_file(file).items() if ".1." not in key}, file)
    with pytest.raises(reprlab.InputError, match="lacks the weights"):
        fit(file.parent, runtime=runtime)


def test_each_side_of_a_search_gets_its_prompt_and_the_width_is_the_declared_one(tmp_path):
    from sentence_transformers import SentenceTransformer

    prompts = {"query": "big ", "document": "old red "}
    peer = SentenceTransformer(outside.encoder_folder(), device="cpu", prompts=prompts, truncate_dim=5)
    peer.save(str(tmp_path), create_model_card=False)
    model = fit(tmp_path, runtime="onnx")
    for ours, theirs in (
        (model.query_vectors, peer.encode_query),
        (model.passage_vectors, peer.encode_document),
    ):
        np.testing.assert_allclose(ours(TEXTS), theirs(TEXTS, normalize_embeddings=True), atol=1e-5)


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
def test_she_can_give_each_side_of_a_search_its_prompt(runtime, tmp_path):
    plain = fit(outside.encoder_folder(), runtime=runtime)
    fit(
        outside.encoder_folder(), runtime=runtime, prompt="old ", query_prompt="big ", document_prompt=""
    ).save(tmp_path / "model")
    model = reprlab.load(tmp_path / "model")
    for vectors, prompt in (
        (model.encode, "old "),
        (model.query_vectors, "big "),
        (model.passage_vectors, ""),
    ):
        np.testing.assert_allclose(vectors(TEXTS), plain.encode([prompt + text for text in TEXTS]), atol=1e-6)


def test_her_prompt_is_left_out_of_the_mean_if_the_encoder_asks_for_that(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    modules = [Transformer(outside.encoder_folder()), Pooling(8, "mean", include_prompt=False)]
    peer = SentenceTransformer(modules=modules, device="cpu")
    peer.save(str(tmp_path), create_model_card=False)
    expected = peer.encode(TEXTS, prompt="big red ", normalize_embeddings=True)
    model = fit(tmp_path, runtime="auto", prompt="big red ")
    np.testing.assert_allclose(model.encode(TEXTS), expected, atol=1e-5)


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
def test_layer_norms_may_have_the_names_of_the_first_bert(runtime, tmp_path):
    file = shutil.copytree(outside.encoder_folder(), tmp_path / "copy") / "model.safetensors"
    rng = np.random.default_rng(0)
    weights = {key: rng.normal(size=w.shape).astype(np.float32) for key, w in load_file(file).items()}
    save_file(weights, file)
    expected = fit(file.parent, runtime=runtime).encode(TEXTS)
    old = {key: key.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta") for key in weights}
    file = shutil.copytree(file.parent, tmp_path / "old") / file.name
    save_file({f"bert.{old[key]}": array for key, array in weights.items()}, file)
    np.testing.assert_array_equal(fit(file.parent, runtime=runtime).encode(TEXTS), expected)


@pytest.mark.parametrize("name", ["tuned_encoder", "classifier"])
def test_an_encoder_is_fine_tuned_on_the_device_of_the_run_and_not_of_its_parent(name, monkeypatch):
    corpus, asked = themed_corpus(), []
    parent = reprlab.fit(
        "sentence_encoder", corpus, encoder=outside.encoder_folder(), runtime="onnx", device="cuda:99"
    )
    monkeypatch.setattr(
        "reprlab.nn.torch_encoder.available_device",
        lambda device: asked.append(device) or torch.device("cpu"),
    )
    reprlab.fit(name, corpus, init_from=parent, device="cpu", epochs=1, min_steps=0)
    assert asked == ["cpu"]
    with pytest.raises(reprlab.InputError, match="cuda:98 is not available"):
        reprlab.fit(name, corpus, init_from=parent, device="cuda:98")


def test_static_vectors_load(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(f"{outside.encoder_folder()}/tokenizer.json")
    peer = SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_dim=6)], device="cpu")
    peer.save(str(tmp_path), create_model_card=False)
    expected = peer.encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(fit(tmp_path, runtime="auto").encode(TEXTS), expected, atol=1e-5)


def test_a_saved_model_carries_a_local_encoder(tmp_path):
    model = fit(shutil.copytree(outside.encoder_folder(), tmp_path / "mine"), runtime="onnx")
    expected = model.encode(TEXTS)
    model.save(tmp_path / "model")
    shutil.rmtree(tmp_path / "mine")
    np.testing.assert_array_equal(reprlab.load(tmp_path / "model").encode(TEXTS), expected)
