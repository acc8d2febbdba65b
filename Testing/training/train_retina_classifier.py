"""Train the retina's LS-SVM: python -m Testing.training.train_retina_classifier OUT.npz"""

import argparse

from airwayvessel.jobs.retina_training import read_lesson
from airwayvessel.retina.learning import train
from Testing import fundus_data


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    out = parser.parse_args().out
    paths = [path for name in fundus_data.CREDITS for path in fundus_data.SETS[name]]
    train([read_lesson(path, fundus_data.labels_file(path), print) for path in paths]).save(out)


if __name__ == "__main__":
    main()
