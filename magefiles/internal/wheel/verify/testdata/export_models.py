"""Exports PaddleX's PP-OCRv5 mobile architectures with random weights, as det/ and rec/ in the given folder."""

import string
import sys
from pathlib import Path

import paddle
import yaml
from paddlex.inference.models.text_detection.modeling import PPOCRV5MobileDet
from paddlex.inference.models.text_recognition.modeling import PPOCRV5MobileRec


def export(kind, model, shape, steps, decode):
    folder = Path(sys.argv[1], kind)
    whole = paddle.nn.Sequential(model.model, model.head)
    whole.eval()
    paddle.jit.save(whole, str(folder / "inference"), [paddle.static.InputSpec(shape, "float32")])
    settings = {
        "Global": {"model_name": f"PP-OCRv5_mobile_{kind}"},
        "PreProcess": {"transform_ops": steps},
        "PostProcess": decode,
    }
    (folder / "inference.yml").write_text(yaml.safe_dump(settings))


paddle.seed(1)
# One branch for each convolution, as in a released model, where training's four have been merged.
backbone = {"scale": 0.75, "divisor": 16, "conv_symmetric_num": 1}
detector = PPOCRV5MobileDet(PPOCRV5MobileDet.config_class(backbone_config=backbone))
# A detector that sees text everywhere, so that the recogniser gets something to read.
[p for p in detector.head.parameters() if p.shape == [1]][-1].set_value(paddle.full([1], 20.0))
resize = [{"DetResizeForTest": {"resize_long": 960}}, {"NormalizeImage": {"order": "hwc"}}, {"ToCHWImage": None}]
export("det", detector, [None, 3, None, None], resize, {"name": "DBPostProcess"})

letters = list(string.ascii_letters + string.digits)
config = PPOCRV5MobileRec.config_class(backbone_config=backbone, head_out_channels=len(letters) + 2)
# A line of text must keep its width, and come down to a height of 3.
for stage, stride in enumerate([[2, 1], [1, 2], [2, 1], [2, 1]], start=1):
    config.backbone_config.block_configs[stage][0][3] = stride
recogniser = PPOCRV5MobileRec(config)
resize = [{"RecResizeImg": {"image_shape": [3, 48, 320]}}]
export("rec", recogniser, [None, 3, 48, None], resize, {"name": "CTCLabelDecode", "character_dict": letters})
