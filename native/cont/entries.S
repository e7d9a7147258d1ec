/* Every capture comes through here, and goes to cont/operators.c. */
CAPTURING ncont_shift, ncont__shift, 3
