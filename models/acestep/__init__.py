"""ACE-Step 1.5, a pretrained song model for GPUs, through diffusers."""
