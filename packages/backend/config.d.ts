export interface Config {
  auth?: {
    providers?: {
      guest?: {
        /**
         * The secret of the sign-in link.
         * @visibility secret
         */
        signInToken: string;
      };
    };
  };
}
