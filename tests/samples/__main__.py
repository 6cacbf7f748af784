from models.versions import FORMAT
from tests.samples import SAMPLES
from tests.samples.writing import write_samples

(folder := SAMPLES / f"format-{FORMAT}").mkdir()
write_samples(folder)
