"""The two steps before tracing: finding somata, and naming their layers. No verdict uses them."""
