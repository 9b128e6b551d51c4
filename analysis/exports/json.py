import json
from pathlib import Path

from analysis.dataset import Dataset
from analysis.exports import Export
from analysis.exports._tables import as_text, batches, file_stem, with_codebook


class Json(Export):
    title = "JSON"

    def fill(self, dataset: Dataset, folder: Path) -> list[Path]:
        encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=as_text).encode
        design = dataset.design
        head = {
            "format": 1,
            "study": design.slug,
            "title": design.title,
            "simulated": dataset.simulated,
            "shareable": self.shareable,
            "versions": [{"number": version.number, "hash": version.hash} for version in design.versions],
        }
        path = folder / f"{file_stem(dataset)}.json"
        with path.open("w", encoding="utf-8", newline="") as file:
            file.write(encode(head).removesuffix("}"))
            for table in with_codebook(dataset):
                names = [column.name for column in table.columns]
                file.write(f",\n{encode(table.name)}: [")
                separator = "\n"
                for batch in batches(table, self.note):
                    for row in zip(*batch, strict=True):
                        record = dict(zip(names, row, strict=True))
                        if table.name == "codebook":
                            record["values"] = json.loads(record["values"] or "{}")
                            record["scales"] = (record["scales"] or "").split()
                        file.write(separator + encode(record))
                        separator = ",\n"
                file.write("\n]")
            file.write("}\n")
        return [path]
