"""GRPO with TRL on the code tasks. It needs `pip install trl` and a running `rolljudge serve`.

The defaults are a smoke test that fits a CPU. To train, pass a larger --model and more --steps.
"""

import argparse

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from rolljudge import Client
from rolljudge.trainers.prompts import prompt_for
from rolljudge.trainers.trl import RewardFunction


def task_rows(env: str) -> list[dict[str, object]]:
    with Client() as client:
        episodes = [client.reset(env, task_id=task["task_id"]) for task in client.tasks(env)]
    return [
        {"prompt": [{"role": "user", "content": prompt_for(episode)}], "task_id": episode.task_id}
        for episode in episodes
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--env", default="code_debug")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--output", default="grpo-output")
    arguments = parser.parse_args()

    has_gpu = torch.cuda.is_available()
    config = GRPOConfig(
        output_dir=arguments.output,
        max_steps=arguments.steps,
        num_generations=4,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=4,
        max_completion_length=160,
        temperature=0.7,
        logging_steps=1,
        use_cpu=not has_gpu,
        bf16=has_gpu,
        report_to="none",
    )
    trainer = GRPOTrainer(
        model=arguments.model,
        args=config,
        train_dataset=Dataset.from_list(task_rows(arguments.env)),
        reward_funcs=RewardFunction(arguments.env),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
